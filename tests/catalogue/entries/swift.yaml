OS::Swift::Container:
  properties:
    X-Container-Read: ".referrer: *.example.org, .rlistings"
    X-Container-Meta: {Web_Index: index.html, count: 1, word: grün}
  changed:
    X-Container-Read: null
    X-Container-Write: "other:*"
    X-Container-Meta: {count: 2, Temp-URL-Key: secret}
    X-Account-Meta: {hotplate-conformance: yes}
    PurgeOnDelete: true
  replacing: {name: "hotplate conformance: ü?"}
  differences:
    "property X-Container-Read: updated in place": &in_place Replacing it would lose its objects.
    "property X-Container-Write: updated in place": *in_place
    "property X-Container-Meta: updated in place": *in_place
    "property X-Account-Meta: updated in place": *in_place
    "property PurgeOnDelete: updated in place": *in_place
AWS::S3::Bucket:
  properties:
    AccessControl: AuthenticatedRead
    Tags: [{Key: team, Value: blue}]
  changed:
    AccessControl: Private
    Tags: [{Key: tier, Value: web}]
    WebsiteConfiguration: {IndexDocument: index.html, ErrorDocument: error.html}
  differences:
    "property AccessControl: updated in place": *in_place
    "property Tags: updated in place": *in_place
    "property WebsiteConfiguration: updated in place": *in_place
OS::Heat::SwiftSignalHandle:
OS::Heat::SwiftSignal:
  sandbox_only: The lab runs no guest that could report.
  beside:
    handle: {type: OS::Heat::SwiftSignalHandle}
    server:
      type: OS::Nova::Server
      properties:
        image: $IMAGE
        flavor: $FLAVOR
        networks: [{allocate_network: none}]
        user_data: {get_attr: [handle, curl_cli]}
  properties: {handle: {get_resource: handle}, timeout: 60}
  replacing: {timeout: 61}
