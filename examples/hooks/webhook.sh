#!/bin/sh
# An Event hook that posts each event as JSON. Its arguments go to curl: a URL, or --config FILE. Everybody can read a
# Hook, so a URL or a header that is secret belongs in such a file.
exec curl --silent --show-error --fail --output /dev/null --json @- --header "Berth-Seq: $BERTH_SEQ" "$@"
