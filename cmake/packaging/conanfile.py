# SPDX-License-Identifier: Apache-2.0
"""A Conan 2 recipe, which builds the checkout that it is in: `conan create cmake/packaging`."""
import re
from pathlib import Path
from typing import Any

from conan import ConanFile  # type: ignore[import]
from conan.tools import build, cmake, files, gnu  # type: ignore[import]

CHECKOUT = Path(__file__).parents[2]


class Keelson(ConanFile):  # type: ignore[misc]
    name = "keelson"
    description = "A Kubernetes control plane in parts"
    license = "Apache-2.0"
    package_type = "static-library"
    settings = ("os", "arch", "compiler", "build_type")
    options: Any = {"grpc": [True, False]}
    default_options = {"grpc": False}

    def set_version(self) -> None:
        header = (CHECKOUT / "include/keelson/base/version.h").read_text()
        self.version = re.findall(r'kKeelsonVersion = "(.*)"', header)[0]

    def export_sources(self) -> None:
        for pattern in ("CMakeLists.txt", "LICENSE", "cmake/*", "include/*", "lib/*"):
            files.copy(self, pattern, str(CHECKOUT), self.export_sources_folder, excludes="build/*")

    def requirements(self) -> None:
        for in_headers in ("abseil/[>=20220623]", "protobuf/[>=3.21]"):
            self.requires(in_headers, transitive_headers=True, transitive_libs=True)
        linked = ["openssl/[>=3]", "libyaml/[>=0.2.5]", "re2/[>=20220601]", "sqlite3/[>=3.40]"]
        linked += ["zlib/[>=1.2.13]", "libnghttp2/[>=1.61]", "libsodium/[>=1.0.18]"]
        linked += ["grpc/[>=1.51]"] if self.options.grpc else []
        for library in linked:
            self.requires(library, transitive_libs=True)
        for headers in ("boost/[>=1.74]", "rapidjson/[>=1.1.0]", "utfcpp/[>=3.2]"):
            self.requires(headers, libs=False, visible=False)

    def build_requirements(self) -> None:
        self.tool_requires("protobuf/<host_version>")

    def validate(self) -> None:
        build.check_min_cppstd(self, 20)

    def layout(self) -> None:
        cmake.cmake_layout(self)

    def generate(self) -> None:
        toolchain = cmake.CMakeToolchain(self)
        toolchain.cache_variables["KEELSON_GRPC"] = bool(self.options.grpc)
        for option in ("KEELSON_CPPREST", "KEELSON_BUILD_TESTS", "KEELSON_BUILD_EXAMPLES"):
            toolchain.cache_variables[option] = False
        toolchain.generate()
        cmake.CMakeDeps(self).generate()
        gnu.PkgConfigDeps(self).generate()

    def build(self) -> None:
        project = cmake.CMake(self)
        project.configure()
        project.build()

    def package(self) -> None:
        cmake.CMake(self).install()

    def package_info(self) -> None:
        # keelson's own CMake package has a target for each layer, and keelson_add_types.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["lib/cmake/keelson"]
