// SPDX-License-Identifier: Apache-2.0
#include <filesystem>

#include "custom-webhooks/support.h"
#include "keelson/http/socket_transport.h"

namespace keelson::test {
namespace {

std::shared_ptr<http::Transport> Trusting(const LoopbackPair& pair, const Served& served) {
  return Ok(http::MakeSocketTransport(
      {.url = served.url(), .tls = {.authorities = pair.authority.certificate}}));
}

// The reply's body, or the error. It asserts nothing, so any thread may call it.
std::string Post(http::Transport& transport, const http::Request& request) {
  const auto reply = transport.Send(TestContext(), request);
  if (!reply.ok()) return MessageOf(reply);
  return (*reply)->ReadAll(TestContext()).value_or("broken");
}

bool Reaches(const std::shared_ptr<http::Transport>& transport) {
  return Mentions(Post(*transport, {}), "no webhook has the path");
}

TEST_CASE("a certificate whose files are rewritten is used once they are a pair") {
  const TempDir folder;
  const LoopbackPair first;
  const LoopbackPair second;
  first.WriteTo(folder.path());
  Complaints complaints;
  const Served served(std::make_shared<WebhookHandler>(Logger()), folder.path(),
                      complaints.logger());
  const auto open = Trusting(first, served);
  REQUIRE(Reaches(open));

  std::ofstream(folder / "tls.crt") << second.server.certificate.substr(0, 200);
  CHECK(Reaches(Trusting(first, served)));
  CHECK(Mentions(complaints.Take(), "cannot read the server's certificate"));
  std::ofstream(folder / "tls.crt") << second.server.certificate;
  CHECK(Reaches(Trusting(first, served)));
  CHECK(Mentions(complaints.Take(), "does not belong to its certificate"));
  CHECK(Reaches(Trusting(first, served)));
  CHECK(complaints.Take().empty());
  std::filesystem::remove(folder / "tls.key");
  CHECK(Reaches(Trusting(first, served)));
  CHECK(Mentions(complaints.Take(), "tls.key"));

  std::ofstream(folder / "tls.key") << second.server.key;
  CHECK(Reaches(Trusting(second, served)));
  CHECK_FALSE(Reaches(Trusting(first, served)));
  CHECK(Reaches(open));
}

TEST_CASE("a certificate follows the link of a Secret's volume") {
  const TempDir folder;
  const auto publish = [&](const LoopbackPair& pair, const std::string& name) {
    std::filesystem::create_directory(folder / name);
    pair.WriteTo(folder / name);
    std::filesystem::create_directory_symlink(name, folder / "..data_tmp");
    std::filesystem::rename(folder / "..data_tmp", folder / "..data");
  };
  const LoopbackPair first;
  publish(first, "..1");
  std::filesystem::create_symlink("..data/tls.crt", folder / "tls.crt");
  std::filesystem::create_symlink("..data/tls.key", folder / "tls.key");
  const Served served(std::make_shared<WebhookHandler>(Logger()), folder.path());
  CHECK(Reaches(Trusting(first, served)));

  const LoopbackPair second;
  publish(second, "..2");
  CHECK(Reaches(Trusting(second, served)));
}

TEST_CASE("webhooks are not served without a good pair") {
  const TempDir folder;
  const auto serve = [&] {
    return ServeWebhooks(TestContext(), std::make_shared<WebhookHandler>(),
                         {.address = "127.0.0.1:0", .certificate_folder = folder.path()});
  };
  CHECK(IsNotFound(serve()));
  CHECK(Mentions(MessageOf(serve()), folder / "tls.crt"));
  LoopbackPair().WriteTo(folder.path());
  std::ofstream(folder / "tls.key") << LoopbackPair().server.key;
  CHECK(Mentions(MessageOf(serve()), "does not belong to its certificate"));
}

TEST_CASE("a stop finishes the reviews in flight, for as long as it may") {
  const bool patient = GENERATE(true, false);
  const TempDir folder;
  const LoopbackPair pair;
  pair.WriteTo(folder.path());
  Signal entered;
  Signal released;
  const auto handler = std::make_shared<WebhookHandler>(Logger());
  Served served(handler, folder.path(), Logger(), absl::Seconds(patient ? 60 : 0));
  REQUIRE_OK(handler->Add(Webhook<Pool>{.defaults = [&](Pool&, WebhookRequest& request) {
    entered.Raise();
    return released.Await(request.ctx);
  }}));
  const auto idle = Trusting(pair, served);
  REQUIRE(Reaches(idle));
  const auto busy = Trusting(pair, served);
  const http::Request request =
      PostOf(std::string(kMutatePools) + "?timeout=60s", ReviewOf(JsonOf<Pool>("{}")));
  std::string reply;
  std::jthread caller([&] { reply = Post(*busy, request); });
  REQUIRE_OK(entered.Await(TestContext()));

  served.RequestStop();
  while (Reaches(Trusting(pair, served))) std::this_thread::yield();
  if (patient) released.Raise();
  caller.join();
  CHECK(Mentions(reply, patient ? R"("allowed":true)" : R"("allowed":false)"));
  CHECK_OK(served.Join());
}

}  // namespace
}  // namespace keelson::test
