// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/http/message.h"

namespace keelson::apiserver {

// Gzips a reply of 128 KiB or more, if the request accepts that. A stream must be one that never
// waits, as a list's is, and is compressed as it is read.
void CompressIfLarge(const http::Request& request, http::Response& response);

}  // namespace keelson::apiserver
