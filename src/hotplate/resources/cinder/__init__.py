"""Cinder's types."""

TYPES = {
    "Hotplate::VolumeBackup": "volume_copy:VolumeBackup",
    "OS::Cinder::Volume": "volume:Volume",
    "OS::Cinder::VolumeAttachment": "attachment:VolumeAttachment",
}
