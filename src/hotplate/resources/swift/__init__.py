"""Swift's types."""

TYPES = {
    "AWS::S3::Bucket": "bucket:Bucket",
    "Hotplate::GuestContainer": "guest_container:GuestContainer",
    "OS::Swift::Container": "container:Container",
}
