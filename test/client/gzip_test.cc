// SPDX-License-Identifier: Apache-2.0
#include <zlib.h>

#include <fstream>
#include <random>

#include "client/scripted_server.h"
#include "http/handlers.h"
#include "keelson/client/config.h"
#include "keelson/client/request.h"
#include "keelson/http/listener.h"
#include "keelson/meta/errors.h"
#include "support/temp_dir.h"
#include "support/test_cluster.h"

namespace keelson::test {
namespace {

std::string Gzipped(std::string text) {
  z_stream stream{};
  REQUIRE(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

// What a client makes of a gzip body that comes in these pieces.
absl::StatusOr<ApiReply> FetchGzip(const std::vector<std::string>& pieces, int code = 200) {
  Feed feed;
  for (const std::string& piece : pieces) feed.Push(piece);
  feed.Push("", {http::Stream::Next::kEnd});
  const auto handler = HandlerOf([&](const Context& ctx, http::Request request) {
    http::Response response = feed.Handler("")->Handle(ctx, std::move(request));
    response.status = code;
    response.headers.Set("Content-Encoding", "gzip");
    return response;
  });
  const auto transport = Ok(Connect({}, [&](const http::SocketTransportOptions& /*options*/) {
    return http::MakeInProcessTransport(handler);
  }));
  const Client client(transport, {.max_retries = 0, .max_response_bytes = 1 << 20});
  return RequestBuilder(client, "GET").Do(TestContext());
}

TEST_CASE("a gzip body is inflated however it is cut, and may have several members") {
  std::mt19937 random(7);
  for (const std::size_t size : {0, 1, 65535, 65536, 65537, 131072, 500000}) {
    std::string text(size, 'a');
    for (std::size_t i = 0; i < size; i += 1 + random() % 50) text[i] = static_cast<char>(random());
    const std::string packed = Gzipped(text) + Gzipped(text);
    std::vector<std::string> pieces;
    for (std::size_t at = 0; at < packed.size(); at += pieces.back().size()) {
      pieces.push_back(packed.substr(at, 1 + random() % (size / 4 + 2)));
    }
    const ApiReply reply = Ok(FetchGzip(pieces));
    CHECK((reply.body == text + text));
    CHECK_FALSE(reply.headers.Has("Content-Encoding"));
  }
  CHECK(IsExpired(FetchGzip({Gzipped(FailureTurn(500, "Expired").pieces[0])}, 500).status()));
}

TEST_CASE("a gzip body that is cut short, corrupt or too large is an error") {
  const std::string packed = Gzipped("some text");
  for (std::size_t size = 0; size < packed.size(); ++size) {
    CHECK_THAT(MessageOf(FetchGzip({packed.substr(0, size)})), Contains("cut short"));
  }
  std::string spoilt = packed;
  spoilt[packed.size() - 6] ^= 1;  // In the checksum.
  for (const std::string& body : {spoilt, packed + "junk", std::string("plain")}) {
    CHECK_THAT(MessageOf(FetchGzip({body})), Contains("gzip stream is corrupt"));
  }
  // It is refused before the fault at its end is reached.
  const std::string bomb = Gzipped(std::string(2 << 20, '\0')) + "junk";
  CHECK(absl::IsResourceExhausted(FetchGzip({bomb}).status()));
}

TEST_CASE("gzip is asked for, unless the kubeconfig or the request says otherwise") {
  const auto handler = HandlerOf([](const Context& /*ctx*/, const http::Request& request) {
    return http::Response{.body = std::string(request.headers.Get("Accept-Encoding"))};
  });
  const auto listener = Ok(http::Listener::Create(handler));
  const TempDir folder;
  const auto open = [&](const char* disabled) {
    std::ofstream(folder / "config")
        << "current-context: x\ncontexts: [{name: x, context: {cluster: c}}]\n"
        << "clusters: [{name: c, cluster: {server: '" << listener.url()
        << "', disable-compression: " << disabled << "}}]";
    const ClientConfigOptions no_proxy{.environment = std::map<std::string, std::string>()};
    return Ok(Connect(Ok(LoadKubeconfig(folder / "config", no_proxy))));
  };
  CHECK(Fetch(*open("false")) == "200 gzip");
  CHECK(Fetch(*open("true")) == "200 ");
  CHECK(Fetch(*open("false"), {.headers = {{"Accept-Encoding", "br"}}}) == "200 br");
  CHECK(Fetch(*open("false"), {.headers = {{"Range", "bytes=1-"}}}) == "200 ");
  const Client in_process(http::MakeInProcessTransport(handler));
  CHECK(Ok(RequestBuilder(in_process, "GET").Do(TestContext())).body.empty());
}

TEST_CASE("a large reply is read from a server that compresses it") {
  FOR_EACH_CLUSTER(cluster);
  const std::string value(300'000, 'v');
  RequestBuilder create(cluster.client(), "POST");
  create.Namespace(cluster.namespace_name()).Resource("configmaps");
  create.Body(R"({"metadata":{"name":"big"},"data":{"k":")" + value + R"("}})");
  CHECK(Ok(create.Do(TestContext())).body.find(value) != std::string::npos);

  RequestBuilder get(cluster.client(), "GET");
  get.Namespace(cluster.namespace_name()).Resource("configmaps").Name("big");
  CHECK(Ok(get.Do(TestContext())).body.find(value) != std::string::npos);
  const ApiReply raw = Ok(get.Header("Accept-Encoding", "gzip").Do(TestContext()));
  CHECK(raw.body.size() < value.size());
}

}  // namespace
}  // namespace keelson::test
