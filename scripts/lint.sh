#!/usr/bin/env bash
# clang-format, clang-tidy, shellcheck, flake8, mypy, eslint and actionlint, on all the code.
#
#   scripts/lint.sh BUILD_FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1

files() { git ls-files -z --cached --others --exclude-standard "$@"; }

files '*.h' '*.c' '*.cpp' | xargs -0 clang-format --dry-run --Werror
files dev .ci/run 'packaging/debian/p*' '*.sh' '*.bash' | xargs -0 shellcheck --external-sources
files '*.py' | xargs -0 flake8 --max-line-length 100
files 'bench/*.py' 'scripts/*.py' | MYPYPATH=tests/stream:tests/watch:tests/forward xargs -0 \
  mypy --cache-dir "$build/mypy" --disallow-untyped-defs --follow-imports silent
files 'python/*.py' | xargs -0 mypy --cache-dir "$build/mypy" --strict
files '*.js' | NODE_PATH=build/eslint/lib/node_modules/eslint/node_modules xargs -0 \
  micromamba run --prefix "$PWD/build/eslint" eslint --config collector/server/page/eslint.config.cjs
actionlint

python3 scripts/tidy.py "$build"
