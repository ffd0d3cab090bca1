#!/usr/bin/env bash
# Tests and times this machine's GPU: `run.sh`, or `run.sh PART...` with webgpu, cuda, sanitizer or speed.
# Only `speed` needs more than the drivers: nvcc, and Python with NumPy.
cd "$(dirname "$0")" || exit 1
export SQUALL_ANSWERS=answers.txt
failed=() missing=()

has_device() { ./squall devices | grep "^$1 " | grep -qv unavailable; }

part_webgpu() {
    has_device webgpu || return 127
    SQUALL_DEVICES=webgpu,webgpu-baseline ./suite --quiet ::webgpu arithmetic:: every_device_gives_rustcs_answer
}

part_cuda() {
    has_device cuda || return 127
    SQUALL_CUDA=1 SQUALL_DEVICES=cuda ./suite --quiet ::cuda library:: molecules:: plans:: memory:: random_graphs:: arrive_whole every_device_gives_rustcs_answer
}

part_sanitizer() {
    command -v compute-sanitizer > /dev/null && has_device cuda || return 127
    for tool in memcheck synccheck racecheck; do
        SQUALL_CUDA=1 SQUALL_SEPARATE_ARRAYS=1 compute-sanitizer --tool "$tool" --error-exitcode 1 ./suite --quiet ::cuda || return 1
    done
}

part_speed() {
    command -v nvcc > /dev/null && python3 -c "import numpy" && has_device cuda || return 127
    nvcc -O3 -arch=native -shared -Xcompiler -fPIC twins.cu -o twins.so -lcublas && python3 compare.py && ./runtime cuda
}

./squall devices
[ $# -gt 0 ] || set -- webgpu cuda sanitizer speed
for part in "$@"; do
    echo "== $part"
    declare -F "part_$part" > /dev/null || { echo "the parts are webgpu, cuda, sanitizer and speed" >&2; exit 2; }
    "part_$part"
    case $? in
        0) ;;
        127) missing+=("$part") ;;
        *) failed+=("$part") ;;
    esac
done
echo "Failed: ${failed[*]:-nothing}. Not run, for want of a device or a tool: ${missing[*]:-nothing}."
[ $((${#failed[@]} + ${#missing[@]})) -eq 0 ]
