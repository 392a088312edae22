"""Files to pixels and back: photos, video and cameras."""
