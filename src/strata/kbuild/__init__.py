"""From a series or a source tree to a kernel image, or to Debian packages."""
