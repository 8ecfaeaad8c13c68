#!/usr/bin/env bash
# Unpacks the real Triton server in NVIDIA's PyTriton wheel, for the tests, without Docker.
# Usage: install_triton.sh PYTHON FOLDER. Afterwards FOLDER/bin/tritonserver runs it.
set -euo pipefail
python=$1 folder=$2
version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
if [[ $(uname -sm) != "Linux x86_64" || ! $version =~ ^3\.1[12]$ ]]; then
  echo "There is no Triton wheel for this system, so its tests will be skipped."
  mkdir -p "$folder"
  exit
fi

rm -rf "$folder"
"$python" -m venv "$folder/env"
folder=$(cd "$folder" && pwd)
pip=("$folder/env/bin/pip" install --quiet --disable-pip-version-check)
# With numpy 2, this server's Python backend returns empty outputs and no error.
"${pip[@]}" 'numpy<2' onnxruntime
"${pip[@]}" --no-deps --no-compile --target "$folder/wheel" nvidia-pytriton==0.7.0

server=$folder/wheel/pytriton/tritonserver
chmod +x "$server/bin/tritonserver"
install "$server/python_backend_stubs/$version/triton_python_backend_stub" "$server/backends/python/"
libraries=$("$python" -c 'import sysconfig; print(sysconfig.get_config_var("LIBDIR"))')
mkdir "$folder/bin"
cat > "$folder/bin/tritonserver" <<END
#!/bin/sh
export PATH="$folder/env/bin:\$PATH" LD_LIBRARY_PATH="$libraries" ORT_DISABLE_TELEMETRY=1
exec "$server/bin/tritonserver" --backend-directory="$server/backends" "\$@"
END
chmod +x "$folder/bin/tritonserver"
