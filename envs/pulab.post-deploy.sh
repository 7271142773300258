#!/bin/sh
# Jobs must run the same pulab as the workflow that starts them, which names its place in PULAB_PACKAGE.
# The environment outlives a reinstall, so it reads that variable each time that Python starts.
set -eu
cat > "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/pulab.pth" <<'LINE'
import os, sys; "PULAB_PACKAGE" in os.environ and sys.path.append(os.path.dirname(os.environ["PULAB_PACKAGE"]))
LINE
