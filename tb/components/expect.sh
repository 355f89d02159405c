#!/bin/sh
# Usage: expect.sh pass|fail PATTERN COMMAND...
# The command must end that way, and print a line that matches the extended regular expression.
expected=$1 pattern=$2
shift 2
outcome=pass
output=$("$@" 2>&1) || outcome=fail
printf '%s\n' "$output"
[ $outcome = "$expected" ] || { echo "It should $expected, but did not." && exit 1; }
printf '%s\n' "$output" | grep -Eq -- "$pattern" || { echo "No line matches: $pattern" && exit 1; }
