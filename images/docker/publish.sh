#!/bin/sh
exec python3 -SP -m engine.publish "$@"
