"""Software that a server's guest fetches from Hotplate, runs, and reports on."""

TYPES = {
    "OS::Heat::DeployedServer": "deployed_server:DeployedServer",
    "OS::Heat::SoftwareComponent": "configs:SoftwareComponent",
    "OS::Heat::SoftwareDeployment": "deployment:SoftwareDeployment",
    "OS::Heat::SoftwareDeploymentGroup": "groups:SoftwareDeploymentGroup",
    "OS::Heat::StructuredConfig": "configs:StructuredConfig",
    "OS::Heat::StructuredDeployment": "deployment:StructuredDeployment",
    "OS::Heat::StructuredDeploymentGroup": "groups:StructuredDeploymentGroup",
}
