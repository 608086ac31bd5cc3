"""Barbican's types."""

TYPES = {
    "OS::Barbican::CertificateContainer": "containers:CertificateContainer",
    "OS::Barbican::GenericContainer": "containers:GenericContainer",
    "OS::Barbican::Order": "order:Order",
    "OS::Barbican::RSAContainer": "containers:RsaContainer",
    "OS::Barbican::Secret": "secret:Secret",
}
