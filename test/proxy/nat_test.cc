// SPDX-License-Identifier: Apache-2.0
//
// Each case runs again in a process of its own, which makes the network namespaces that it uses.
#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/strings.h"
#include "base/system/subprocess.h"
#include "proxy/rig.h"

namespace keelson::proxy {
namespace {

constexpr char kInChild[] = "KEELSON_TEST_MAKES_NETWORKS";

void Administer(const std::string& program, const std::string& script) {
  REQUIRE_OK(
      FeedProgram(test::TestContext(), {program, program == "ip" ? "-batch" : "-f", "-"}, script));
}

std::string Ruleset() {
  return test::Ok(CaptureOutput(test::TestContext(), {"nft", "list", "ruleset"}, {}, 1 << 20));
}

// Two new namespaces, joined by a veth. The thread is left in the proxier's.
class Networks {
 public:
  Networks() : far_(EnterNew()), near_(EnterNew()) {
    Administer("ip", Cat("link add name near type veth peer name far netns /proc/", getpid(),
                         "/fd/", far_.get(), "\n", Configuration("near", 1, 3)));
    Afar([] { Administer("ip", Configuration("far", 3, 1)); });
  }

  // Sockets that `action` makes are on the other side of the veth.
  void Afar(const std::function<void()>& action) const {
    REQUIRE(setns(far_.get(), CLONE_NEWNET) == 0);
    action();
    REQUIRE(setns(near_.get(), CLONE_NEWNET) == 0);
  }

 private:
  static Descriptor EnterNew() {
    REQUIRE(unshare(CLONE_NEWNET) == 0);
    return Descriptor(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
  }

  // The link gets the addresses `own` and `own` + 1.
  static std::string Configuration(const char* link, int own, int gateway) {
    std::string script = Cat("link set lo up\nlink set ", link, " up\n");
    for (const int number : {own, own + 1}) {
      Append(script, "address add 10.1.0.", number, "/24 dev ", link, "\n",
             "address add fd01::", number, "/64 nodad dev ", link, "\n");
    }
    return Cat(script, "route add default via 10.1.0.", gateway, "\n",
               "route add default via fd01::", gateway, "\n");
  }

  const Descriptor far_;
  const Descriptor near_;
};

void InOwnNetworks(const std::function<void(const Networks&)>& body) {
  if (std::getenv(kInChild) != nullptr) return body(Networks());
  const Context ctx = Context().WithTimeout(absl::Minutes(5));
  const absl::Status probe =
      FeedProgram(ctx, {"unshare", "-Urn", "sh", "-c", "ip link add type veth && nft -f -"},
                  "table inet t { chain c { type nat hook output priority 0; redirect; }; }\n");
  if (!probe.ok()) {
    SKIP_TEST(Cat("needs user namespaces, ip and nft: ", probe.message()).c_str());
  }
  CHECK_OK(FeedProgram(ctx,
                       {"unshare", "-Urn", "env", Cat(kInChild, "=1"),
                        std::filesystem::read_symlink("/proc/self/exe").string(), "--abort",
                        "--warn", CATCH_VERSION_MAJOR >= 3 ? "UnmatchedTestSpec" : "NoTests",
                        Catch::getResultCapture().getCurrentTestName()},
                       ""));
}

// `first_client` is 1 on the proxier's side, and 3 on the other.
Site NatSite(bool v6, int first_client) {
  const auto ip = [v6](int network, int host) {
    return Ip(v6 ? Cat("fd0", network, "::", host) : Cat("10.", network, ".0.", host));
  };
  return {.cluster_ip = ip(2, 1),
          .public_ips = {ip(3, 1), ip(3, 2)},
          .client = ip(1, first_client),
          .other_client = ip(1, first_client + 1),
          .backends = ip(1, 2)};
}

TEST_CASE("NAT portals serve traffic that starts on their machine") {
  InOwnNetworks([](const Networks&) {
    for (const bool v6 : {false, true}) {
      Rig rig(3, {.portals = PortalKind::kNat}, NatSite(v6, 1));
      CheckEveryAddress(rig);
      rig.SetAffinity(absl::Seconds(100));
      CheckAffinity(rig);
    }
  });
}

TEST_CASE("NAT portals serve traffic that arrives at their machine") {
  InOwnNetworks([](const Networks& networks) {
    for (const bool v6 : {false, true}) {
      Rig rig(3, {.portals = PortalKind::kNat}, NatSite(v6, 3));
      networks.Afar([&] {
        CheckEveryAddress(rig);
        rig.SetAffinity(absl::Seconds(100));
        CheckAffinity(rig);
      });
    }
  });
}

TEST_CASE("a removed service closes its NAT portals but not its connections") {
  InOwnNetworks([](const Networks&) {
    // With the address on this side, what is not redirected is refused rather than lost.
    Site site = NatSite(false, 1);
    site.cluster_ip = site.other_client;
    Rig rig(3, {.portals = PortalKind::kNat}, site);
    CheckRemoval(rig);
  });
}

TEST_CASE("NAT rules are reasserted and removed at the end without touching others") {
  InOwnNetworks([](const Networks&) {
    Rig rig(1, {.portals = PortalKind::kNat}, NatSite(false, 1));
    Administer("nft", "flush ruleset\nadd table inet other\n");
    rig.clock->Advance(absl::Seconds(5));
    WaitUntil([] { return Ruleset().find("10.2.0.1") != std::string::npos; });
    CHECK(rig.Reach(Protocol::kTcp) == 0);
    rig.proxier.reset();
    CHECK(Ruleset() == "table inet other {\n}\n");
  });
}

TEST_CASE("the listener behind a NAT portal is no way in and no backend") {
  InOwnNetworks([](const Networks&) {
    Rig rig(1, {.portals = PortalKind::kNat}, NatSite(false, 1));
    const std::string rules = Ruleset();
    const std::string element = Cat("10.2.0.1 . ", rig.port, " : ");
    const int port = std::stoi(rules.substr(rules.find(element) + element.size()));
    const IpPort listener{rig.site.client, static_cast<std::uint16_t>(port)};
    CHECK_FALSE(Peer(Protocol::kTcp, {rig.site.client}).Connect(listener));

    rig.proxier->SetBackends(rig.key, {{"tcp", {listener, rig.portal()}}});
    CHECK(rig.Reach(Protocol::kTcp) == -1);
    CHECK(rig.proxier->stats().unserved == 1);
  });
}

}  // namespace
}  // namespace keelson::proxy
