// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"

namespace keelson::test {
namespace {

TEST_CASE("a service's external IP may be loopback only by option, and link-local never") {
  const bool allowed = GENERATE(false, true);
  Cluster api({.builtin = {.allow_loopback_backends = allowed}});
  const auto code_for = [&](const std::string& ip) {
    return api
        .Post(
            "/api/v1/namespaces/default/services",
            "{metadata: {generateName: a}, spec: {ports: [{port: 80}], externalIPs: [" + ip + "]}}")
        .code;
  };
  CHECK(code_for("127.0.0.2") == (allowed ? 201 : 422));
  CHECK(code_for("169.254.1.1") == 422);
}

}  // namespace
}  // namespace keelson::test
