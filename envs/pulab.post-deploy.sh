#!/bin/sh
# Jobs must run the same pulab as the workflow that starts them, so link it into the new environment.
set -eu
ln -s "$PULAB_PACKAGE" "$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/pulab"
