// SPDX-License-Identifier: Apache-2.0
#include <sys/resource.h>

#include <future>
#include <random>

#include "proxy/rig.h"

namespace keelson::proxy {
namespace {

// One connection through a proxier, seen from both ends.
struct Connected {
  void AwaitRelease() const {
    WaitUntil([&] { return rig.proxier->stats().connections == 0; });
  }

  Rig rig{1};
  const Peer client = rig.Dial(Protocol::kTcp);
  std::optional<Peer> served = rig.farm.socket(Protocol::kTcp, 0).Accept();
};

std::string Noise(std::size_t size) {
  std::mt19937 random(size);
  std::string block(65'521, '\0');  // A prime, so that a lost buffer shows.
  for (char& byte : block) byte = static_cast<char>(random());
  std::string bytes;
  while (bytes.size() < size) bytes += block;
  return bytes;
}

std::future<void> SendAndEnd(const Peer& peer, const std::string& bytes) {
  return std::async(std::launch::async, [&] {
    peer.Send(bytes);
    peer.EndSending();
  });
}

TEST_CASE_METHOD(Connected, "either side may end its half and still receive") {
  const bool client_first = GENERATE(true, false);
  const Peer& first = client_first ? client : *served;
  const Peer& second = client_first ? *served : client;
  first.Send("question");
  first.EndSending();
  CHECK(second.ReceiveAll() == "question");
  second.Send("answer");
  second.EndSending();
  CHECK(first.ReceiveAll() == "answer");
  AwaitRelease();
}

TEST_CASE_METHOD(Connected, "bulk passes intact in both directions at once") {
  const std::string up = Noise(20 << 20);
  const std::string down = Noise(21 << 20);
  const auto sending_up = SendAndEnd(client, up);
  const auto sending_down = SendAndEnd(*served, down);
  CHECK((served->ReceiveAll() == up));
  CHECK((client.ReceiveAll() == down));
  AwaitRelease();
}

TEST_CASE_METHOD(Connected, "a receiver that takes nothing holds its sender back and no other") {
  const std::string bytes = Noise(1 << 20);
  const std::size_t piece = GENERATE(1 << 10, 1 << 20);
  constexpr std::size_t kBeyondAnyBuffers = 256 << 20;
  std::string accepted;
  for (int refusals = 0; refusals < 20 && accepted.size() < kBeyondAnyBuffers;) {
    const ssize_t size = send(client.get(), bytes.data(), piece, MSG_DONTWAIT);
    if (size > 0) {
      accepted.append(bytes, 0, size);
    } else {
      ++refusals;
      REQUIRE(rig.Reach(Protocol::kTcp) == 0);
    }
  }
  CHECK(accepted.size() < kBeyondAnyBuffers);
  client.EndSending();
  CHECK((served->ReceiveAll() == accepted));
}

TEST_CASE_METHOD(Connected, "urgent data does not stall or cut what follows it") {
  const std::string before = Noise(1 << 20);
  const auto sending = std::async(std::launch::async, [&] {
    client.Send(before);
    client.Send("!", MSG_OOB);
    client.Send("after");
    client.EndSending();
  });
  CHECK((served->ReceiveAll() == before + "after"));
}

TEST_CASE_METHOD(Connected, "a backend that resets in mid-upload frees the connection") {
  const std::string upload = Noise(20 << 20);
  const auto sending = SendAndEnd(client, upload);
  CHECK_FALSE(served->Receive().empty());
  served.reset();
  CHECK(client.ReceiveAll().empty());
  AwaitRelease();
}

TEST_CASE_METHOD(Connected, "destroying a proxier closes its connections") {
  rig.proxier.reset();
  CHECK(client.ReceiveAll().empty());
  CHECK(served->ReceiveAll().empty());
}

TEST_CASE("dead backends are passed over, and with no live one the client is closed") {
  Rig rig(1);
  std::vector<Peer> dead;
  Backends backends;
  for (int i = 0; i < 3; ++i) {
    backends["tcp"].push_back(dead.emplace_back(Protocol::kTcp, IpPort{OwnIp(7)}).address());
  }
  rig.proxier->SetBackends(rig.key, backends);
  CHECK(rig.Reach(Protocol::kTcp) == -1);
  rig.proxier->SetBackends(rig.key, {});
  CHECK(rig.Reach(Protocol::kTcp) == -1);
  CHECK(rig.proxier->stats().unserved == 2);

  backends["tcp"].push_back(rig.farm.socket(Protocol::kTcp, 0).address());
  rig.proxier->SetBackends(rig.key, backends);
  for (int i = 0; i < 4; ++i) CHECK(rig.Reach(Protocol::kTcp) == 0);
}

TEST_CASE("a silent backend is given up after four dials of 15 seconds in all") {
  Rig rig(0);
  const Peer silent(Protocol::kTcp, {OwnIp(7)});
  silent.Listen(/*backlog=*/0);
  const Peer filler(Protocol::kTcp, {rig.site.client});
  REQUIRE(filler.Connect(silent.address()));
  rig.proxier->SetBackends(rig.key, {{"tcp", {silent.address()}}});

  const absl::Time start = rig.clock->Now();
  const Peer client = rig.Dial(Protocol::kTcp);
  WaitUntil([&] {
    rig.clock->Advance(absl::Milliseconds(50));
    return rig.proxier->stats().unserved == 1;
  });
  CHECK(rig.clock->Now() - start >= absl::Seconds(15));
  CHECK(client.ReceiveAll().empty());
}

TEST_CASE("a connection over the limit is closed, until there is room") {
  const Rig rig(1, {.max_connections = 1});
  {
    const Peer client = rig.Dial(Protocol::kTcp);
    const Peer served = rig.farm.socket(Protocol::kTcp, 0).Accept();
    CHECK(rig.Reach(Protocol::kTcp) == -1);
    CHECK(rig.proxier->stats().overloaded == 1);
  }
  WaitUntil([&] { return rig.proxier->stats().connections == 0; });
  CHECK(rig.Reach(Protocol::kTcp) == 0);
}

// While it lives, this process can open no descriptor.
class NoDescriptors {
 public:
  NoDescriptors() {
    getrlimit(RLIMIT_NOFILE, &usual_);
    const rlimit none{.rlim_cur = 0, .rlim_max = usual_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &none);
  }
  ~NoDescriptors() { setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
};

TEST_CASE_METHOD(Connected, "without descriptors bulk still flows, and new clients wait") {
  const std::string bytes = Noise(8 << 20);
  const Peer waiting(Protocol::kTcp, {rig.site.client});
  // UBSan needs descriptors the first time that it checks each type.
  for (int i = 0; i < 2; ++i) REQUIRE(rig.Reach(Protocol::kTcp) == 0);
  SendAndEnd(*served, "").get();
  WaitUntil([&] { return rig.proxier->stats().connections == 1; });
  bool intact = false;
  {
    const NoDescriptors shortage;
    waiting.Connect(rig.portal());
    WaitUntil([&] { return rig.proxier->stats().overloaded > 0; });
    const auto sending = SendAndEnd(client, bytes);
    intact = served->ReceiveAll() == bytes;
    AwaitRelease();
  }
  CHECK(intact);
  WaitUntil([&] {
    if (rig.proxier->stats().connections == 1) return true;
    rig.clock->Advance(absl::Milliseconds(1));
    return false;
  });
  CHECK(rig.farm.Exchange(Protocol::kTcp, waiting) == 0);
}

}  // namespace
}  // namespace keelson::proxy
