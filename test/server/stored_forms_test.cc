// SPDX-License-Identifier: Apache-2.0
//
// Objects in a store that a write could not put there.
#include "gizmo.pb.h"
#include "keelson/server/server.h"
#include "keelson/storage/memory.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

struct StoredReceipt {
  explicit StoredReceipt(const std::string& fields) {
    REQUIRE_OK(storage->Put(TestContext(), key,
                            R"({"kind":"Receipt","apiVersion":"example.com/v1",)"
                            R"("metadata":{"name":"r","namespace":"a","uid":"1"},)" +
                                fields + "}",
                            {}));
  }

  std::string Stored() const { return Ok(storage->Get(TestContext(), key))->value; }
  std::string Served(const std::string& target) const {
    return Ok(
        Ok(server.Connect()->Send(TestContext(), {.target = target}))->ReadAll(TestContext()));
  }

  const std::string key = "/registry/example.com/receipts/a/r";
  const std::string all = "/apis/example.com/v1/namespaces/a/receipts";
  const std::string path = all + "/r";
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  const Server server =
      Ok(Server::Create({.storage = storage, .resources = {Resource<servertest::Receipt>()}}));
  const RestClient api{server.Connect()};
};

TEST_CASE("a stored integer of over 63 bits reads exactly, and no write rounds it") {
  const std::string hash =
      std::string(R"("hash":)") + GENERATE("18446744073709551615", "12345678901234567891");
  const StoredReceipt receipt(hash);
  CHECK_THAT(receipt.Served(receipt.path), Contains(hash));
  CHECK_THAT(receipt.Served(receipt.all), Contains(hash));
  CHECK(receipt.api.MergePatch(receipt.path, "copies: 2").code == 422);
  receipt.api.MergePatch(receipt.path, "metadata: {labels: {a: b}}");
  CHECK_THAT(receipt.Stored(), Contains(hash));
  CHECK(receipt.api.MergePatch(receipt.path, "hash: 1").code == 200);
}

TEST_CASE("a time that was stored as its protobuf fields reads, and takes a write") {
  const StoredReceipt receipt(R"("paid":{"seconds":60})");
  CHECK(receipt.api.Get(receipt.path)["paid"] == "1970-01-01T00:01:00Z");
  CHECK(receipt.api.MergePatch(receipt.path, "copies: 2")["paid"] == "1970-01-01T00:01:00Z");
}

}  // namespace
}  // namespace keelson::test
