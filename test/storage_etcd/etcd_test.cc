// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage_etcd/etcd.h"

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "keelson/http/tls.h"
#include "keelson/meta/errors.h"
#include "keelson/testing/storage_contract.h"
#include "storage_etcd/etcd_process.h"
#include "support/check.h"

#define NEED_ETCD() \
  if (!HasEtcd()) SKIP_TEST("there is no etcd on PATH")

namespace keelson::test {
namespace {

using Keys = std::vector<std::string>;

Revision Create(Storage& store, const std::string& key, std::string value = "v") {
  return Ok(store.Put(TestContext(), key, std::move(value), {}))->modified;
}

// The keys of all the changes up to now.
Keys ReadKeys(StorageWatch& watch, std::size_t limit = 1024) {
  Keys keys;
  for (bool more = true; more;) {
    const StorageWatch::Batch batch =
        Ok(watch.Read(TestContext(), {.limit = limit, .fresh = true}));
    for (const Change& change : batch.changes) {
      keys.push_back((change.after ? change.after : change.before)->key);
    }
    more = batch.more;
  }
  return keys;
}

void AwaitAnswer(Storage& store) {
  Eventually([&] { return store.CurrentRevision(TestContext()).ok(); });
}

// A running etcd, and a store on it.
struct OneMember {
  OneMember() {
    etcd.Start();
    store = Open();
  }

  std::shared_ptr<Storage> Open(const std::string& prefix = "/ours") const {
    return OpenWhenReady({.endpoints = {etcd.url}, .prefix = prefix});
  }

  // Restarts etcd where `store` cannot find it, for as long as `act` runs.
  void Unseen(const std::function<void(Storage&)>& act) {
    etcd.Kill();
    const std::string url =
        std::exchange(etcd.url, "http://127.0.0.1:" + std::to_string(FreePort()));
    etcd.Start();
    act(*Open());
    etcd.Kill();
    etcd.url = url;
    etcd.Start();
    AwaitAnswer(*store);
  }

  const Context ctx = TestContext();
  EtcdProcess etcd;
  std::shared_ptr<Storage> store;
};

TEST_CASE("the etcd store keeps the storage contract") {
  NEED_ETCD();
  OneMember one;
  int made = 0;
  const auto open = [&] { return one.Open("/store" + std::to_string(made)); };
  const auto make = [&] {
    ++made;
    return open();
  };
  const testing::StorageContractReport report = testing::CheckStorageContract(
      Context().WithTimeout(absl::Minutes(10)), {.make = make, .reopen = open});
  CHECK(report.Failures() == "");
  CHECK(report.skipped.empty());
}

TEST_CASE("malformed etcd options are refused with their cause") {
  const std::string certificate = "-----BEGIN CERTIFICATE-----";
  const std::vector<std::pair<EtcdStorageOptions, std::string>> cases = {
      {{}, "no etcd endpoint"},
      {{.endpoints = {"127.0.0.1:1"}}, "is not http://HOST:PORT"},
      {{.endpoints = {"http://127.0.0.1"}}, "is not http://HOST:PORT"},
      {{.endpoints = {"http://127.0.0.1:65536"}}, "is not http://HOST:PORT"},
      {{.endpoints = {"http://127.0.0.1/a:1"}}, "is not http://HOST:PORT"},
      {{.endpoints = {"http://127.0.0.1:1"}, .tls = {.authorities = certificate}}, "must be https"},
      {{.endpoints = {"https://127.0.0.1:1"}, .tls = {.authorities = "ca.crt"}}, "not in PEM form"},
      {{.endpoints = {"https://127.0.0.1:1"}, .tls = {.certificate = certificate}}, "together"},
      {{.endpoints = {"http://127.0.0.1:1"}, .timeout = absl::ZeroDuration()}, "positive"},
  };
  for (const auto& [options, cause] : cases) {
    const std::string message = MessageOf(OpenEtcdStorage(options));
    CAPTURE(message);
    CHECK(message.find(cause) != std::string::npos);
  }
}

TEST_CASE("a store opened before etcd is unavailable, and then works by itself") {
  NEED_ETCD();
  const Context ctx = TestContext();
  EtcdProcess etcd;
  // Were the calls to wait for their timeout, the context would end first.
  const auto store = Ok(OpenEtcdStorage({.endpoints = {etcd.url}, .timeout = absl::Hours(1)}));
  const auto watch = store->Watch("/", 0, nullptr);
  CHECK(absl::IsUnavailable(store->Get(ctx, "/a").status()));
  CHECK(absl::IsUnavailable(store->Put(ctx, "/a", "v", {}).status()));
  CHECK(absl::IsUnavailable(watch->Read(ctx, {.fresh = true}).status()));

  etcd.Start();
  AwaitAnswer(*store);
  Create(*store, "/a");
  CHECK(ReadKeys(*watch) == Keys{"/a"});
}

TEST_CASE("a fresh read reaches a revision that touched only keys outside the prefix") {
  NEED_ETCD();
  OneMember one;
  const auto watch = one.store->Watch("", 1, nullptr);
  const auto everything = one.Open("");
  Create(*everything, "/ours/a");
  const Revision last = Create(*everything, "/theirs/a");

  const StorageWatch::Batch batch = Ok(watch->Read(one.ctx, {.fresh = true}));
  REQUIRE(batch.changes.size() == 1);
  CHECK(batch.changes[0].after->key == "/a");
  CHECK(batch.through == last);
  CHECK(Ok(one.store->Range(one.ctx, {})).records.size() == 1);
}

TEST_CASE("a store's own write has woken its watches when it returns") {
  NEED_ETCD();
  OneMember one;
  std::atomic<int> wakes = 0;
  const auto watch = one.store->Watch("/", 1, [&] { ++wakes; });
  ReadKeys(*watch);
  for (int i = 0; i < 20; ++i) {
    wakes = 0;
    const Revision revision = Create(*one.store, "/" + std::to_string(i));
    CHECK(wakes > 0);
    CHECK(Ok(watch->Read(one.ctx, {})).through == revision);
  }
}

TEST_CASE("large values are stored, ranged and watched, and too large a one is refused") {
  NEED_ETCD();
  OneMember one;
  const auto lagging = one.store->Watch("/", 1, nullptr);
  Keys keys;
  for (char name = 'a'; name < 'i'; ++name) {
    Create(*one.store, keys.emplace_back(std::string("/") + name), std::string(1'400'000, name));
  }
  const Storage::Page page = Ok(one.store->Range(one.ctx, {}));
  REQUIRE(page.records.size() == keys.size());
  CHECK((page.records.back()->value == std::string(1'400'000, 'h')));
  CHECK(ReadKeys(*lagging, 3) == keys);  // More than the store holds in memory.

  for (const std::size_t size : {1'600'000, 3'000'000}) {
    const absl::Status refused = one.store->Put(one.ctx, "/z", std::string(size, 'z'), {}).status();
    CHECK(ReasonOf(refused) == Reason::kRequestEntityTooLarge);
  }
}

TEST_CASE("a long range and history from before the store opened come whole and in order") {
  NEED_ETCD();
  OneMember one;
  Keys keys;
  for (int i = 1000; i < 1300; ++i) Create(*one.store, keys.emplace_back("/" + std::to_string(i)));
  const auto later = one.Open();
  Create(*later, keys.emplace_back("/new"));

  CHECK(ReadKeys(*later->Watch("/", 0, nullptr), 120) == keys);
  Keys ranged;
  const Storage::Page whole = Ok(later->Range(one.ctx, {}));
  for (const RecordPtr& record : whole.records) ranged.push_back(record->key);
  CHECK(ranged == keys);
  const Storage::Page page = Ok(later->Range(one.ctx, {.limit = 280}));
  CHECK(page.records.size() == 280);
  CHECK(page.remaining == 21);
}

TEST_CASE("watches that resume from before the store opened share one replay") {
  NEED_ETCD();
  OneMember one;
  Keys keys;
  for (int i = 10; i < 60; ++i) Create(*one.store, keys.emplace_back("/" + std::to_string(i)));
  const auto later = one.Open();
  const double sent = one.etcd.Metric("etcd_debugging_mvcc_events_total");

  for (int watch = 0; watch < 20; ++watch) {
    CHECK(ReadKeys(*later->Watch("/", 1 + watch, nullptr), 7) ==
          Keys(keys.begin() + watch, keys.end()));
  }
  CHECK(one.etcd.Metric("etcd_debugging_mvcc_events_total") - sent < 5 * 50);
}

TEST_CASE("a watch that needs too long a replay expires, and a later one does not") {
  NEED_ETCD();
  OneMember one;
  Revision last = 0;
  for (int i = 0; i < 70; ++i) {
    last =
        Ok(one.store->Put(one.ctx, "/a", std::string(1 << 20, 'a'), {.expected = last}))->modified;
  }
  const auto later = one.Open();
  const absl::Status refused =
      later->Watch("/", 1, nullptr)->Read(one.ctx, {.fresh = true}).status();
  CHECK(IsExpired(refused));
  CHECK(ReadKeys(*later->Watch("/", last - 2, nullptr)) == Keys{"/a", "/a"});
}

TEST_CASE("a watch resumes after a lost connection, and expires if the gap was compacted") {
  NEED_ETCD();
  OneMember one;
  const auto watch = one.store->Watch("/", 1, nullptr);
  Create(*one.store, "/a");
  one.Unseen([](Storage& other) { Create(other, "/b"); });
  Create(*one.store, "/c");
  CHECK(ReadKeys(*watch) == Keys{"/a", "/b", "/c"});

  Revision last = 0;
  one.Unseen([&](Storage& other) {
    last = Ok(other.Delete(one.ctx, "/a", 2));
    REQUIRE_OK(other.Compact(one.ctx, last));
  });
  CHECK(IsExpired(watch->Read(one.ctx, {.fresh = true}).status()));
  Create(*one.store, "/d");
  CHECK(ReadKeys(*one.store->Watch("/", last, nullptr)) == Keys{"/d"});
}

TEST_CASE("a write that gets no answer is unknown, and a read is unavailable") {
  NEED_ETCD();
  OneMember one;
  const auto store = OpenWhenReady({.endpoints = {one.etcd.url}, .timeout = absl::Seconds(1)});
  one.etcd.Freeze();
  CHECK(absl::IsUnknown(store->Put(one.ctx, "/a", "v", {}).status()));
  CHECK(absl::IsUnknown(
      store->Put(one.ctx.WithTimeout(absl::Milliseconds(500)), "/b", "v", {}).status()));
  CHECK(absl::IsUnavailable(store->Get(one.ctx, "/a").status()));
  one.etcd.Thaw();
  Create(*one.store, "/c");
}

TEST_CASE("a store refuses an etcd whose revision went back") {
  NEED_ETCD();
  OneMember one;
  Create(*one.store, "/a");
  Create(*one.store, "/b");
  one.etcd.Kill();
  EtcdProcess empty;
  empty.url = one.etcd.url;
  empty.Start();
  Eventually([&] {
    return MessageOf(one.store->CurrentRevision(one.ctx)).find("went back") != std::string::npos;
  });
  CHECK(absl::IsUnavailable(one.store->Put(one.ctx, "/c", "v", {}).status()));
}

TEST_CASE("a store and its watches outlive a leader that dies or hangs") {
  NEED_ETCD();
  const bool dies = GENERATE(true, false);
  const auto members = EtcdProcess::MakeCluster(3);
  for (const auto& member : members) member->Start();
  EtcdStorageOptions options{.timeout = absl::Seconds(4)};
  EtcdProcess* leader = nullptr;
  Eventually([&] {
    options.endpoints.clear();
    for (const auto& member : members) {
      OpenWhenReady({.endpoints = {member->url}});
      const bool leads = member->Metric("etcd_server_is_leader") == 1;
      if (leads) leader = member.get();
      options.endpoints.insert(leads ? options.endpoints.begin() : options.endpoints.end(),
                               member->url);
    }
    return leader != nullptr;
  });
  const auto store = OpenWhenReady(options);
  const auto watch = store->Watch("/", 1, nullptr);
  Create(*store, "/a");

  dies ? leader->Kill() : leader->Freeze();
  Eventually([&] { return IsAlreadyExists(store->Put(TestContext(), "/b", "v", {}).status()); });
  Create(*store, "/c");
  CHECK(ReadKeys(*watch) == Keys{"/a", "/b", "/c"});
}

TEST_CASE("a write that finds no leader is unavailable, and is not applied later") {
  NEED_ETCD();
  const auto members = EtcdProcess::MakeCluster(2);
  for (const auto& member : members) member->Start();
  const auto store = OpenWhenReady({.endpoints = {members[0]->url}, .timeout = absl::Seconds(3)});
  const auto watch = store->Watch("/", 1, nullptr);
  members[1]->Kill();
  Eventually([&] { return members[0]->Metric("etcd_server_has_leader") == 0; });

  const absl::Status refused = store->Put(TestContext(), "/a", "v", {}).status();
  CHECK(absl::IsUnavailable(refused));

  members[1]->Start();
  AwaitAnswer(*store);
  Create(*OpenWhenReady({.endpoints = {members[1]->url}}), "/b");
  CHECK(ReadKeys(*watch) == Keys{"/b"});
}

TEST_CASE("a full etcd says so, and is still read") {
  NEED_ETCD();
  EtcdProcess etcd;
  etcd.Start({"--quota-backend-bytes=500000"});
  const auto store = OpenWhenReady({.endpoints = {etcd.url}});
  Create(*store, "/a");
  const absl::Status full = store->Put(TestContext(), "/b", std::string(600'000, 'b'), {}).status();
  CHECK(absl::IsUnknown(full));
  CHECK(MessageOf(full).find("database space exceeded") != std::string::npos);
  CHECK_OK(store->Get(TestContext(), "/a"));
}

TEST_CASE("keys that expire together share a lease") {
  NEED_ETCD();
  OneMember one;
  for (int i = 0; i < 10; ++i) {
    REQUIRE_OK(one.store->Put(one.ctx, std::to_string(i), "v", {.ttl = absl::Hours(1 + i % 2)}));
  }
  CHECK(one.etcd.Metric("etcd_debugging_lease_granted_total") == 2);
}

TEST_CASE("a key expires when due, though etcd keeps starting its lease afresh") {
  NEED_ETCD();
  OneMember one;
  REQUIRE_OK(one.store->Put(one.ctx, "/a", "v", {.ttl = absl::Seconds(3)}));
  for (absl::Status found; !IsNotFound(found); found = one.store->Get(one.ctx, "/a").status()) {
    REQUIRE_OK(one.ctx.status());
    one.etcd.Kill();
    one.etcd.Start();
    AwaitAnswer(*one.store);
    // Far too short a life for etcd to end the lease by itself.
    one.ctx.Sleep(absl::Milliseconds(1200)).IgnoreError();
  }
}

TEST_CASE("history is compacted in turns, through kube-apiserver's key") {
  NEED_ETCD();
  OneMember one;
  const auto clock = std::make_shared<ManualClock>();
  const auto store = OpenWhenReady({.endpoints = {one.etcd.url}, .clock = clock});
  const auto turn_key_is = [&](const std::string& value) {
    const absl::StatusOr<RecordPtr> record = store->Get(one.ctx, "compact_rev_key");
    return record.ok() && (*record)->value == value;
  };
  const Revision old = Create(*store, "/a");
  clock->Advance(absl::Minutes(5));
  Eventually([&] { return turn_key_is("0"); });
  const Revision first_turn = Ok(store->CurrentRevision(one.ctx));
  CHECK_OK(store->Range(one.ctx, {.revision = old}));

  clock->Advance(absl::Minutes(5));
  Eventually([&] { return IsExpired(store->Range(one.ctx, {.revision = old}).status()); });
  CHECK(turn_key_is(std::to_string(first_turn)));
  CHECK_OK(store->Range(one.ctx, {.revision = first_turn}));

  // Another server takes the next turn, so this one only looks, and goes on from what it saw.
  const Revision theirs =
      Ok(store->Put(one.ctx, "compact_rev_key", "1", {.expected = first_turn + 1}))->modified;
  const std::string handled = R"(grpc_server_handled_total{grpc_code="OK",grpc_method="Txn",)"
                              R"(grpc_service="etcdserverpb.KV",grpc_type="unary"})";
  const double transactions = one.etcd.Metric(handled);
  clock->Advance(absl::Minutes(5));
  Eventually([&] { return one.etcd.Metric(handled) > transactions; });
  CHECK(turn_key_is("1"));
  clock->Advance(absl::Minutes(5));
  Eventually([&] { return turn_key_is(std::to_string(theirs)); });
}

TEST_CASE("TLS needs a trusted etcd and a client certificate that etcd trusts") {
  NEED_ETCD();
  const http::Credentials authority = Ok(http::MakeCertificateAuthority("etcd"));
  const http::Credentials stranger = Ok(http::MakeCertificateAuthority("other"));
  const http::Credentials server = Ok(http::IssueServerCertificate(authority, {"127.0.0.1"}));
  const http::Credentials client = Ok(http::IssueClientCertificate(authority, {"keelson"}));
  const TempDir files;
  std::ofstream(files / "ca") << authority.certificate;
  std::ofstream(files / "certificate") << server.certificate;
  std::ofstream(files / "key") << server.key;
  EtcdProcess etcd;
  etcd.url.insert(4, "s");
  etcd.Start({"--client-cert-auth", "--trusted-ca-file=" + files / "ca",
              "--cert-file=" + files / "certificate", "--key-file=" + files / "key"});

  Create(*OpenWhenReady({.endpoints = {etcd.url},
                         .tls = {authority.certificate, client.certificate, client.key}}),
         "/a");
  for (const EtcdTlsOptions& tls : {EtcdTlsOptions{.authorities = authority.certificate},
                                    {stranger.certificate, client.certificate, client.key}}) {
    const auto store = Ok(OpenEtcdStorage({.endpoints = {etcd.url}, .tls = tls}));
    CHECK(absl::IsUnavailable(store->Get(TestContext(), "/a").status()));
  }
}

TEST_CASE("a proxy in the environment is not used") {
  NEED_ETCD();
  EtcdProcess etcd;
  etcd.Start();
  setenv("grpc_proxy", ("http://127.0.0.1:" + std::to_string(FreePort())).c_str(), 1);
  setenv("no_grpc_proxy", "localhost.invalid", 1);  // In place of a no_proxy that lists loopback.
  Create(*OpenWhenReady({.endpoints = {etcd.url}}), "/a");
  unsetenv("grpc_proxy");
  unsetenv("no_grpc_proxy");
}

}  // namespace
}  // namespace keelson::test
