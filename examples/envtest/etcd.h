// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace envtest {

// Where the stand-in for etcd tells the server its data directory.
inline constexpr char kDataDirectoryPath[] = "/keelson/data-dir";

}  // namespace envtest
