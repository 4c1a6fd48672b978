"""The one owner of live work. Every door starts, steers and stops sessions through `Runtime`."""
