#!/bin/sh
# Prints the figures of the study in README.md, and draws its pictures in the current folder.
# Needs tcgen05 on the PATH, and Python with Matplotlib.
set -e
study=$(dirname "$0")
measured=$study/../../golden/timing

tcgen05 workloads "$study/llama3-8b.json" --tokens 64 --out decoding-gemms.csv
tcgen05 workloads "$study/llama3-8b.json" --tokens 4096 --sequences 1 --out prefill-gemms.csv
for pass in decoding prefill; do
    tcgen05 sweep "$study/machines.json" --workloads $pass-gemms.csv --out $pass.csv
    tcgen05 sweep "$study/what-if.json" --workloads $pass-gemms.csv --out $pass-what-if.csv
done
python3 "$study/plot.py" layer decoding.csv prefill.csv --out layer-time.png
python3 "$study/plot.py" forecast "$measured/b200.csv" "$measured/h100.csv" --out forecast-time.png
