// SPDX-License-Identifier: Apache-2.0
#include "keelson/resources/binding.h"

#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

absl::Status AssignLetter(Object& letter, const std::string& mailbox) {
  Value& assigned = letter.As<Unstructured>().mutable_content().Ensure("mailbox");
  if (!assigned.is_null()) return ConflictError({}, letter.metadata().name(), "it is delivered");
  assigned = mailbox;
  return absl::OkStatus();
}

absl::Status AddLetters(Assembly& assembly) {
  const Kind kind{.gvk = {"example.com", "v1", "Letter"}, .plural = "letters", .namespaced = false};
  KEELSON_ASSIGN_OR_RETURN(
      const StoredResource letters,
      MakeStoredResource(assembly.registry, ResourceDefinition::Custom(kind, false)));
  assembly.routes.push_back(letters.routes[0]);
  assembly.routes.push_back(
      MakeBindingRoute(*letters.store, {.target_kind = "Mailbox", .assign = AssignLetter}));
  return absl::OkStatus();
}

TEST_CASE("any resource can take bindings, on a server with no built-in kinds") {
  Server server = Ok(Server::Create({.extensions = {AddLetters}}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient client(server.Connect());
  const std::string letters = "/apis/example.com/v1/letters";
  client.Create(letters, "{apiVersion: example.com/v1, kind: Letter, metadata: {name: a}}");
  const auto bind = [&](const std::string& metadata, const std::string& query = "") {
    return client
        .Post(letters + "/a/binding" + query,
              "{metadata: " + metadata + ", target: {kind: Mailbox, name: m}}")
        .code;
  };

  CHECK(bind("{name: b}") == 400);
  CHECK(bind("{name: a, uid: other}") == 409);
  CHECK(bind("{name: a}", "?dryRun=All") == 201);
  CHECK(bind("{name: a, annotations: {by: hand}}") == 201);
  CHECK(bind("{name: a}") == 409);
  const Answer letter = client.Get(letters + "/a");
  CHECK(letter["mailbox"] == "m");
  CHECK(letter["metadata"]["annotations"]["by"] == "hand");
}

}  // namespace
}  // namespace keelson::test
