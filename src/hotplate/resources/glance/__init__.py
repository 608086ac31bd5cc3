"""Glance's types."""

TYPES = {
    "OS::Glance::Image": "image:Image",
    "OS::Glance::WebImage": "image:WebImage",
}
