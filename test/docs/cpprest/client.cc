// SPDX-License-Identifier: Apache-2.0
//
// The snippets of client.md that need cpprestsdk. They are only compiled, since one takes a fixed
// port; test/cpprest runs the same calls.
#define _TURN_OFF_PLATFORM_STRING  // NOLINT(bugprone-reserved-identifier)
#include <utility>
//
#include <cpprest/http_listener.h>

#include "keelson/base/status_macros.h"
#include "keelson/client/config.h"
#include "keelson/cpprest/mount.h"
#include "keelson/cpprest/transport.h"
#include "keelson/server/server.h"

namespace keelson::test::client_page {

absl::Status UseCpprest(const Context& ctx, const ClientConfig& config, const Server& server) {
  // A client.
  KEELSON_ASSIGN_OR_RETURN(const auto transport, Connect(config, cpprest::MakeClientTransport));

  // A server, on the program's own listener.
  web::http::experimental::listener::http_listener listener("http://127.0.0.1:8080/k8s");
  KEELSON_ASSIGN_OR_RETURN(cpprest::Mount mount, cpprest::Mount::Create(listener, server.api()));
  listener.open().wait();
  ctx.Sleep(absl::InfiniteDuration()).IgnoreError();
  mount.Stop();  // First, or closing would wait for the open watches.
  listener.close().wait();
  return absl::OkStatus();
}

}  // namespace keelson::test::client_page
