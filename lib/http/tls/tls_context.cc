// SPDX-License-Identifier: Apache-2.0
#include "http/tls/tls_context.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "absl/cleanup/cleanup.h"
#include "base/strings.h"
#include "http/streams/socket.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/openssl_context.h"

namespace keelson::http {
namespace {

// AES-128-GCM comes first, as the fastest wherever the processor has AES.
constexpr const char* kTls13Ciphers =
    "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_256_GCM_SHA384";
constexpr const char* kTls12Ciphers = "ECDHE+AES128+AESGCM:ECDHE+CHACHA20:ECDHE+AESGCM";

// As ALPN spells them, the best first.
constexpr unsigned char kBothProtocols[] = "\x02h2\x08http/1.1";
constexpr unsigned kBothProtocolsSize = sizeof(kBothProtocols) - 1;
constexpr unsigned kHttp2Size = 3;

// A server's session that may speak HTTP/2 has application data.
int ChooseProtocol(SSL* session, const unsigned char** chosen, unsigned char* chosen_size,
                   const unsigned char* offered, unsigned offered_size, void* /*data*/) {
  const unsigned skipped = SSL_get_app_data(session) != nullptr ? 0 : kHttp2Size;
  const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                                            kBothProtocols + skipped, kBothProtocolsSize - skipped,
                                            offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

std::vector<std::string> SubjectFields(const X509& certificate, int field) {
  const X509_NAME* const subject = X509_get_subject_name(&certificate);
  std::vector<std::string> values;
  for (int i = X509_NAME_get_index_by_NID(subject, field, -1); i >= 0;
       i = X509_NAME_get_index_by_NID(subject, field, i)) {
    unsigned char* text = nullptr;
    const int size =
        ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, i)));
    if (size > 0) values.emplace_back(text, text + size);
    OPENSSL_free(text);
  }
  return values;
}

absl::Status SetupError(std::string_view what) {
  return absl::InvalidArgumentError(Cat("cannot use ", what, ": ", TakeOpenSslError()));
}

}  // namespace

absl::StatusOr<TlsContext> TlsContext::Create(const SSL_METHOD* method) {
  TlsContext result(SSL_CTX_new(method));
  SSL_CTX* const context = result.context_.get();
  if (context == nullptr || SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1 ||
      SSL_CTX_set_ciphersuites(context, kTls13Ciphers) != 1 ||
      SSL_CTX_set_cipher_list(context, kTls12Ciphers) != 1) {
    return absl::InternalError(Cat("cannot set up TLS: ", TakeOpenSslError()));
  }
  // Connections here are long-lived, so resumed sessions would save little.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
                                   SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(context, 1);
  return result;
}

absl::StatusOr<TlsContext> TlsContext::ForServer(
    const Credentials& credentials, const std::optional<std::string>& client_authorities) {
  KEELSON_ASSIGN_OR_RETURN(TlsContext result, Create(TLS_server_method()));
  KEELSON_RETURN_IF_ERROR(result.Present(credentials, "the server's"));
  SSL_CTX* const context = result.context_.get();
  SSL_CTX_set_alpn_select_cb(context, ChooseProtocol, nullptr);
  if (!client_authorities) return result;
  if (!client_authorities->empty()) {
    KEELSON_RETURN_IF_ERROR(result.Trust(*client_authorities, "the clients' authorities"));
  }
  // The handshake takes any, since the client may have a token as well. VerifyClient judges it.
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context, [](X509_STORE_CTX*, void*) { return 1; }, nullptr);
  return result;
}

absl::StatusOr<TlsContext> TlsContext::ForClient(const ClientTlsOptions& options,
                                                 const std::string& host) {
  KEELSON_ASSIGN_OR_RETURN(TlsContext result, Create(TLS_client_method()));
  if (options.credentials.has_value()) {
    KEELSON_RETURN_IF_ERROR(result.Present(*options.credentials, "the client's"));
  }
  if (!options.authorities.empty()) {
    KEELSON_RETURN_IF_ERROR(result.Trust(options.authorities, "the certificate authorities"));
  } else if (!options.insecure_skip_verify) {
    SSL_CTX_set_verify(result.context_.get(), SSL_VERIFY_PEER, nullptr);
    if (SSL_CTX_set_default_verify_paths(result.context_.get()) != 1) {
      return SetupError("the system's certificate authorities");
    }
  }
  KEELSON_RETURN_IF_ERROR(
      result.ExpectServer(options.server_name.empty() ? host : options.server_name));
  return result;
}

absl::Status TlsContext::Present(const Credentials& credentials, std::string_view whose) {
  KEELSON_ASSIGN_OR_RETURN(const Identity identity, ReadIdentity(credentials, whose));
  bool usable = SSL_CTX_use_certificate(context_.get(), identity.chain.front().get()) == 1 &&
                SSL_CTX_use_PrivateKey(context_.get(), identity.key.get()) == 1;
  for (std::size_t i = 1; usable && i < identity.chain.size(); ++i) {
    usable = SSL_CTX_add1_chain_cert(context_.get(), identity.chain[i].get()) == 1;
  }
  return usable ? absl::OkStatus() : SetupError(Cat(whose, " certificate"));
}

absl::Status TlsContext::Trust(std::string_view authorities, std::string_view what) {
  KEELSON_ASSIGN_OR_RETURN(const auto certificates, ReadCertificates(authorities, what));
  X509_STORE* const store = SSL_CTX_get_cert_store(context_.get());
  for (const Certificate& certificate : certificates) {
    if (X509_STORE_add_cert(store, certificate.get()) != 1) return SetupError(what);
  }
  // Whatever is listed is trusted, be it a root or not.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER, nullptr);
  return absl::OkStatus();
}

absl::Status TlsContext::ExpectServer(const std::string& name) {
  X509_VERIFY_PARAM* const checks = SSL_CTX_get0_param(context_.get());
  X509_VERIFY_PARAM_set_hostflags(
      checks, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  const std::string without_zone = name.substr(0, name.find('%'));
  int usable = 0;
  if (IsIpAddress(without_zone)) {
    usable = X509_VERIFY_PARAM_set1_ip_asc(checks, without_zone.c_str());
  } else if (!name.starts_with('.')) {  // OpenSSL would take that to match every subdomain.
    indicated_name_ = name.ends_with('.') ? name.substr(0, name.size() - 1) : name;
    usable = X509_VERIFY_PARAM_set1_host(checks, indicated_name_.data(), indicated_name_.size());
  }
  if (usable == 1) return absl::OkStatus();
  return absl::InvalidArgumentError(Cat(Quote(name), " cannot be a server's name"));
}

absl::StatusOr<TlsSession> TlsContext::NewSession(Protocols protocols) const {
  TlsSession session(SSL_new(context_.get()));
  if (session == nullptr ||
      (!indicated_name_.empty() &&
       SSL_set_tlsext_host_name(session.get(), indicated_name_.c_str()) != 1)) {
    return absl::FailedPreconditionError(Cat("cannot start TLS: ", TakeOpenSslError()));
  }
  const bool http2 = protocols == Protocols::kHttp1Or2;
  if (SSL_CTX_get_ssl_method(context_.get()) == TLS_server_method()) {
    if (http2) SSL_set_app_data(session.get(), session.get());
    SSL_set_accept_state(session.get());
  } else {
    if (http2) SSL_set_alpn_protos(session.get(), kBothProtocols, kBothProtocolsSize);
    SSL_set_connect_state(session.get());
  }
  return session;
}

std::optional<PeerCertificate> TlsContext::VerifyClient(const SSL& session) const {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  X509* const certificate = SSL_get0_peer_certificate(&session);
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
  if (certificate == nullptr || check == nullptr ||
      X509_STORE_CTX_init(check.get(), SSL_CTX_get_cert_store(context_.get()), certificate,
                          SSL_get_peer_cert_chain(&session)) != 1 ||
      X509_STORE_CTX_set_default(check.get(), "ssl_client") != 1) {
    return std::nullopt;
  }
  X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(check.get()),
                                   SSL_get_security_level(&session));
  if (X509_verify_cert(check.get()) != 1) return std::nullopt;
  PeerCertificate peer{.organizations = SubjectFields(*certificate, NID_organizationName)};
  std::vector<std::string> names = SubjectFields(*certificate, NID_commonName);
  if (!names.empty()) peer.common_name = std::move(names.back());
  const STACK_OF(X509)* const chain = X509_STORE_CTX_get0_chain(check.get());
  peer.authority = Fingerprint(*sk_X509_value(chain, sk_X509_num(chain) - 1));
  return peer;
}

bool ChoseHttp2(const SSL& session) {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(&session, &name, &size);
  return std::string_view(reinterpret_cast<const char*>(name), size) == "h2";
}

absl::StatusOr<std::shared_ptr<SSL_CTX>> MakeClientTlsContext(const ClientTlsOptions& options,
                                                              const std::string& host) {
  KEELSON_ASSIGN_OR_RETURN(TlsContext context, TlsContext::ForClient(options, host));
  return std::move(context).Release();
}

}  // namespace keelson::http
