// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/transport.h"

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/duplex.h"

namespace keelson::http {

absl::StatusOr<std::string> Reply::ReadAll(const Context& ctx, std::size_t max_bytes) {
  std::string body;
  for (bool more = true; more;) {
    KEELSON_ASSIGN_OR_RETURN(more, Read(ctx, body));
    if (body.size() > max_bytes) {
      return absl::ResourceExhaustedError(
          Cat("the response is longer than the limit of ", max_bytes, " bytes"));
    }
  }
  return body;
}

std::unique_ptr<Duplex> Reply::TakeDuplex() { return nullptr; }

}  // namespace keelson::http
