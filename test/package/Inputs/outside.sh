#!/usr/bin/env bash
# outside.sh CHECKOUT BUILD: uses each kind of package from outside the checkout.
set -euo pipefail
root=$1 build=$2
cd "$(mktemp -d)"
work=$PWD
trap 'rm -rf "$work"' EXIT
opencl=$root/.deps/venv/lib/libintelocl.so

consume() {
  cmake -S "$root/test/package/Inputs/consumer" -G Ninja -DSOURCES="$root" \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -B "$@" >&2
  cmake --build "$1" >&2
  TILEJIT_OPENCL_RUNTIME=$opencl "$1/gemm"
}

echo "== installed, and then moved"
cmake --install "$build" --prefix first >&2
mv first prefix
consume installed -DCMAKE_PREFIX_PATH="$work/prefix"
echo "== the language model"
cmake -S "$root/examples/llama" -B llama -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_PREFIX_PATH="$work/prefix" >&2
cmake --build llama >&2
llama/tilejit-llama tiny --device reference --prompt 1,2 --tokens 3
echo "== with no OpenCL runtime"
installed/gemm 2>&1 || true
prefix/bin/tilejit compile gemm --target spirv,sm_90a --dtype f32 --splits 2 -o k.tjb
prefix/bin/tilejit compile "$root/test/cli/Inputs/scale.mlir" --dtype f32 \
  --target spirv -o k.tjb --append
echo "== the runtime alone"
TILEJIT_OPENCL_RUNTIME=$opencl installed/bundled ze:0 k.tjb
echo "== pkg-config, and the interpreter"
read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkgconf --cflags --libs tilejit)
clang-22 "$root/test/embed/CTest.c" "${flags[@]}" -lm -o from-c
LD_LIBRARY_PATH=prefix/lib ./from-c reference

# The tracked files as they are now, committed or not.
git init --quiet --initial-branch=main source
git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C source -x
git -C source add --all
git -C source -c user.name=test -c user.email=test@example.com commit --quiet -m test
echo "== from a git URL"
consume fetched -DURL="file://$work/source"

echo "== a wheel, built from a git URL"
pip=("$root/.deps/venv/bin/python" -m pip --quiet --disable-pip-version-check)
"${pip[@]}" wheel --no-deps "git+file://$work/source" >&2
"${pip[@]}" install --no-index --target site tilejit-*.whl >&2
readelf --dynamic site/tilejit/_native.abi3.so | grep -F "(RPATH)" >&2
PYTHONPATH=site "$root/.deps/venv/bin/python" "$root/test/package/Inputs/binding.py" 2>&1
