#!/bin/sh
# Trains the shipped network again, in the working folder: sh remake.sh
set -e
config="$(dirname "$0")/pgn.toml"
heuray matching generate --out small
heuray matching generate --out low-charge --preset low-charge
heuray matching generate --out range-fit --preset thesis-3 --count 100000 --seed 1
heuray matching generate --out middle --config "$config" --count 10000
heuray matching generate --out large --preset batch-50 --count 5000
heuray matching train small low-charge range-fit middle large --config "$config" --out pgn
