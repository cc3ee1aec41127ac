// SPDX-License-Identifier: Apache-2.0
//
// A Resource<T>, its CRD on keelson, and its CRD on a real cluster give the same verdicts.
#include <cstdio>
#include <cstdlib>

#include "server/declared/kiln_hosts.h"
#include "server/declared/random_kilns.h"

namespace keelson::test {
namespace {

constexpr const char* kMergePatch = "application/merge-patch+json";

Answer TypedAnswer(const absl::StatusOr<Kiln>& result) {
  if (result.ok()) return {200, ToValue(*result)};
  const meta::v1::Status status = ToApiStatus(result.status());
  return {status.code(), ToValue(status)};
}

// Does nothing with what the type cannot hold.
void WriteTyped(KilnJury& jury, const Value& json, bool create) {
  Kiln kiln;
  if (!FromValue(json, kiln).ok()) return;
  jury.Ask(create ? "typed create" : "typed update", json, [&](const KilnHost& host) {
    const Api<Kiln> api(host.client(), "default");
    if (create) return TypedAnswer(api.Create(TestContext(), kiln));
    Kiln sent = kiln;
    const Answer stored = host.api().Get(kKilns + "/" + kiln.metadata().name());
    sent.mutable_metadata()->set_resource_version(
        stored["metadata"]["resourceVersion"].as_string());
    const auto updated = api.Update(TestContext(), sent);
    return updated.ok() ? TypedAnswer(updated->object) : TypedAnswer(updated.status());
  });
}

void EditKiln(KilnJury& jury, RandomKilns& random, const std::string& name,
              const std::string& prefix) {
  const std::string path = kKilns + "/" + name;
  const auto edited = [&] {
    const Value spec = jury.hosts().front()->api().Get(path)["spec"];
    return KilnOf(name, random.Edited(kKilnSpecFields, spec, random.Foul()));
  };
  jury.Send(prefix + "update", "PUT", path, edited());
  jury.Send(prefix + "patch", "PATCH", path,
            KilnOf(name, random.Edited(kKilnSpecFields, Value::Map(), random.Foul())), kMergePatch);
  Value with_status = edited();
  with_status.Ensure("status") = random.Status(random.Foul());
  jury.Send(prefix + "status", "PUT", path + "/status", with_status);
  if (prefix.empty()) {
    jury.Send("apply", "PATCH", path,
              KilnOf(name, random.Edited(kKilnSpecFields, Value::Map(), random.Foul())),
              "application/apply-patch+yaml");
    jury.Send("scale", "PATCH", path + "/scale",
              Yaml(random.OneIn(2) ? "spec: {replicas: 9}" : "spec: {replicas: 10}"), kMergePatch);
    WriteTyped(jury, edited(), /*create=*/false);
  }
  jury.Send("", "GET", path, nullptr);
}

void CompareRandomKilns(KilnJury& jury, std::uint64_t seed, int count) {
  RandomKilns random(seed);
  for (int i = 0; i < count / 4; ++i) {
    Value early = KilnOf("early" + std::to_string(i), random.Spec(/*foul=*/2));
    // A Resource<T> gives a stored wrapper its usual form, and a cluster does not.
    if (early["spec"]["spyholes"].is_map()) early.Ensure("spec").Ensure("spyholes") = 4;
    REQUIRE(jury.Send("", "POST", kKilns, early).code == 201);
  }
  for (KilnHost* host : jury.hosts()) host->Declare();
  for (int i = 0; i < count / 4; ++i) {
    EditKiln(jury, random, "early" + std::to_string(i), "ratcheted ");
  }
  for (int i = 0; i < count; ++i) {
    const std::string name = "k" + std::to_string(i);
    Value kiln = KilnOf(name, random.Spec(random.Foul()));
    if (random.OneIn(4)) kiln.Ensure("status") = random.Status(random.Foul());
    if (jury.Send("create", "POST", kKilns, kiln).code == 201) EditKiln(jury, random, name, "");
    WriteTyped(jury, KilnOf("typed" + name, random.Spec(random.Foul())), /*create=*/true);
  }
  for (const auto& [sort, tally] : jury.tallies()) {
    if (sort.empty()) continue;
    std::printf("%s: %d accepted, %d refused\n", sort.c_str(), tally.accepted, tally.refused);
    CAPTURE(sort);
    CHECK(8 * std::min(tally.accepted, tally.refused) >= tally.accepted + tally.refused);
  }
}

Answer SelectKilns(const KilnHost& host, const std::string& path) {
  Answer list = host.api().Get(path + "?fieldSelector=spec.potter=zed,spec.burners=4");
  list.body = Value::Map{{"count", list["items"].as_array().size()}};
  return list;
}

Answer ShowKiln(const KilnHost& host, const std::string& path) {
  Value row = host.api().TableRow(path);
  row.Ensure("Age") = row["Age"].is_string();
  return {200, row};
}

void CompareVersions(KilnJury& jury) {
  const std::string old = "/apis/declared.example.com/v1beta1/namespaces/default/kilns";
  const auto create = [&](const std::string& spec) {
    Value kiln = KilnOf("old", Yaml(spec));
    kiln.Ensure("apiVersion") = "declared.example.com/v1beta1";
    return jury.Send("", "POST", old, kiln);
  };
  CHECK(create("{potter: zeds}").Causes() == std::vector<std::string>{"TooLong spec.potter"});
  const Answer created = create("{potter: zed, door: Top, glaze: ash}");
  CHECK(created["spec"] == Yaml("{potter: zed, door: Top, burners: 2}"));
  CHECK(created.warnings.size() == 2);
  CHECK(jury.Send("", "PATCH", old + "/old/scale", Yaml("spec: {replicas: 4}"), kMergePatch).code ==
        200);
  for (const KilnHost* host : jury.hosts()) {
    CHECK(host->api().Get(kKilns + "/old")["spec"]["door"] == "Top");
  }
  for (const std::string& path : {old, kKilns}) {
    CHECK(jury.Ask("", path, [&](const KilnHost& host) { return SelectKilns(host, path); })
              .body["count"] == 1);
    CHECK(jury.Ask("", path, [&](const KilnHost& host) { return ShowKiln(host, path + "/old"); })
              .body["Burners"] == 4);
  }
}

std::uint64_t KilnSeed() {
  const char* given = std::getenv("KEELSON_TEST_SEED");
  return given != nullptr ? std::strtoull(given, nullptr, 10) : 1;
}

TEST_CASE("a Resource<T> and its CRD give the same verdicts on random objects") {
  const TestCluster cluster(TestCluster::Via::kInProcess);
  KilnHost resource;
  KilnHost crd(cluster);
  KilnJury jury({&resource, &crd});
  CompareRandomKilns(jury, KilnSeed() + 1000, 120);
  CompareVersions(jury);
}

TEST_CASE("a Resource<T> and its CRD give a real cluster's verdicts", "[.][real]") {
  if (TestCluster::RealKubeconfig() == nullptr) {
    SKIP_TEST("KEELSON_TEST_KUBECONFIG names no real cluster");
  }
  const TestCluster local(TestCluster::Via::kInProcess);
  const TestCluster real(TestCluster::Via::kReal);
  KilnHost resource;
  KilnHost crd(local);
  KilnHost reference(real);
  KilnJury jury({&resource, &crd, &reference});
  CompareRandomKilns(jury, KilnSeed(), 400);
  CompareVersions(jury);
}

}  // namespace
}  // namespace keelson::test
