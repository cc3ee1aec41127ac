// SPDX-License-Identifier: Apache-2.0
//
// Serves the cluster IPs and public IPs of a cluster's Services on this machine.
#include <string>

#include "absl/flags/flag.h"
#include "command_line.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/config.h"
#include "keelson/proxy/follow.h"

ABSL_FLAG(std::string, kubeconfig, "", "the cluster; without it, the one that kubectl would find");
ABSL_FLAG(std::string, portals, "bound",
          "bound: listen on each address, which must be this machine's; "
          "nat: redirect any address with nftables, which needs CAP_NET_ADMIN");
ABSL_FLAG(std::string, nft, keelson::proxy::ProxierOptions().nft, "the program for --portals nat");
ABSL_FLAG(int, threads, 0, "the threads that forward; 0 is one for each core, up to four");

namespace {

using namespace keelson;

absl::StatusOr<proxy::PortalKind> PortalsFromFlag() {
  const std::string name = absl::GetFlag(FLAGS_portals);
  if (name == "bound") return proxy::PortalKind::kBound;
  if (name == "nat") return proxy::PortalKind::kNat;
  return absl::InvalidArgumentError("--portals must be bound or nat");
}

absl::Status Run(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const proxy::PortalKind portals, PortalsFromFlag());
  const std::string file = absl::GetFlag(FLAGS_kubeconfig);
  KEELSON_ASSIGN_OR_RETURN(const ClientConfig config,
                           file.empty() ? FindClientConfig() : LoadKubeconfig(file));
  KEELSON_ASSIGN_OR_RETURN(const auto transport, Connect(config));
  const Logger logger = Logger::ToStderr();
  const Client client(transport, {.user_agent = "keelson-proxy", .logger = logger});

  KEELSON_ASSIGN_OR_RETURN(proxy::Proxier proxier,
                           proxy::Proxier::Create(ctx, {.portals = portals,
                                                        .nft = absl::GetFlag(FLAGS_nft),
                                                        .threads = absl::GetFlag(FLAGS_threads),
                                                        .logger = logger}));
  logger.Log(LogLevel::kInfo, "following Services", {{"portals", absl::GetFlag(FLAGS_portals)}});
  return proxy::FollowServices(ctx, client, proxier);
}

}  // namespace

int main(int argc, char** argv) {
  return RunWithFlags(argc, argv, "forwards Services' addresses to their backends", Run);
}
