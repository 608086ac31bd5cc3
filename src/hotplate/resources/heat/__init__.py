"""Types that need no cloud."""

TYPES = {
    "OS::Heat::CloudConfig": "configs:CloudConfig",
    "OS::Heat::Delay": "delay:Delay",
    "OS::Heat::MultipartMime": "configs:MultipartMime",
    "OS::Heat::None": "none:Nothing",
    "OS::Heat::RandomString": "random_string:RandomString",
    "OS::Heat::SoftwareConfig": "configs:SoftwareConfig",
    "OS::Heat::TestResource": "testing:TestResource",
    "OS::Heat::Value": "value:Value",
}
