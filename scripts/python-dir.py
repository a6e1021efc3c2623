"""Prints the folder for Python modules under a prefix. usage: python-dir.py PREFIX"""

import site
import sys
import sysconfig

prefix = sys.argv[1].rstrip("/")
searched = [path for path in site.getsitepackages() if path.startswith(f"{prefix}/lib")]
print(searched[0] if searched else sysconfig.get_path("purelib", "posix_prefix", {"base": prefix}))
