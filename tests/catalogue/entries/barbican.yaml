.secrets: &secrets
  first: {type: OS::Barbican::Secret, properties: {payload: first secret}}
  second: {type: OS::Barbican::Secret, properties: {payload: second secret}}
  third: {type: OS::Barbican::Secret, properties: {payload: third secret}}

OS::Barbican::Secret:
  properties: {name: "a+b %41_\\é", payload: "open sesame\n", expiration: "2099-01-01T00:00:00+02:00"}
  replacing:
    payload: //79
    payload_content_type: application/octet-stream
    payload_content_encoding: base64
    secret_type: symmetric
    algorithm: aes
    bit_length: 24
    mode: cbc
  differences:
    "property bit_length: constraints": Barbican refuses 0.
OS::Barbican::Order:
  properties: {type: asymmetric, name: blue, algorithm: rsa, bit_length: 1024, pass_phrase: sesame}
  replacing:
    type: key
    algorithm: aes
    bit_length: 256
    mode: cbc
    pass_phrase: null
    payload_content_type: application/octet-stream
    expiration: "2099-01-01"
OS::Barbican::GenericContainer:
  beside: *secrets
  properties: {name: blue, secrets: [{name: a, ref: {get_resource: first}}]}
  replacing: {secrets: [{name: a, ref: {get_resource: second}}, {name: b, ref: {get_resource: third}}]}
OS::Barbican::CertificateContainer:
  beside: *secrets
  properties: {certificate_ref: {get_resource: first}}
  replacing: {private_key_ref: {get_resource: second}, intermediates_ref: {get_resource: third}}
OS::Barbican::RSAContainer:
  beside: *secrets
  properties: {public_key_ref: {get_resource: first}, private_key_ref: {get_resource: second}}
  replacing: {private_key_passphrase_ref: {get_resource: third}}
