"""What can be checked of the package without installing it. tests/platform does the rest."""

import os
import re
import subprocess

from harness import ROOT


def test_the_package_brings_the_authorities_that_tls_trusts():
    assert re.search(r"^Depends:.*\bca-certificates\b", (ROOT / "debian/control").read_text(), re.M)


def test_purging_under_another_root_leaves_this_machines_state(folder):
    (folder / "rm").write_text('#!/bin/sh\necho "$@"\n')  # only says what would go
    (folder / "rm").chmod(0o755)
    environment = {"PATH": f"{folder}:{os.defpath}", "DPKG_ROOT": "/image"}
    result = subprocess.run(["sh", ROOT / "debian/postrm", "purge"], env=environment, text=True,
                            capture_output=True, check=True)
    assert result.stdout == "-rf /image/var/lib/diffestd\n"
