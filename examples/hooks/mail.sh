#!/bin/sh
# An Event hook that mails whoever has asked with --notify or Slurm's --mail-type. Its arguments go to sendmail.
set -eu
[ "${BERTH_NOTIFY-}" ] || exit 0

case $BERTH_NOTIFY_ON in
  begin) news="has begun" ;;
  end) news="has ended" ;;
  fail) news="has failed" ;;
  *) news="is queued again" ;;
esac

status=0
sendmail -i "$@" -- "$BERTH_NOTIFY" <<END || status=$?
To: $BERTH_NOTIFY
Subject: berth: $BERTH_NAMESPACE/$BERTH_NOTIFY_JOB $news
Auto-Submitted: auto-generated

It $news at $BERTH_AT. For more:

  berth describe -n $BERTH_NAMESPACE $BERTH_NOTIFY_JOB
END

# A bad address stays bad, and trying it again would hold up everybody else's mail. These are its statuses in sysexits.h.
case $status in 65 | 67 | 68) exit 0 ;; *) exit "$status" ;; esac
