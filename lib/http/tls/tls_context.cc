// SPDX-License-Identifier: Apache-2.0
#include "http/tls/tls_context.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>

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

// Records the verdict for VerifiedPeer and lets the handshake go on, since the client may have a
// token as well.
int VerifyWithoutRefusing(X509_STORE_CTX* store, void* /*data*/) {
  if (X509_verify_cert(store) != 1) ERR_clear_error();
  return 1;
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

absl::StatusOr<TlsContext> TlsContext::ForServer(const Credentials& credentials,
                                                 std::string_view client_authorities) {
  KEELSON_ASSIGN_OR_RETURN(TlsContext result, Create(TLS_server_method()));
  KEELSON_RETURN_IF_ERROR(result.Present(credentials, "the server's"));
  if (!client_authorities.empty()) {
    KEELSON_RETURN_IF_ERROR(result.Trust(client_authorities, "the clients' authorities"));
    SSL_CTX_set_cert_verify_callback(result.context_.get(), VerifyWithoutRefusing, nullptr);
  }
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

absl::StatusOr<TlsSession> TlsContext::NewSession() const {
  TlsSession session(SSL_new(context_.get()));
  if (session == nullptr ||
      (!indicated_name_.empty() &&
       SSL_set_tlsext_host_name(session.get(), indicated_name_.c_str()) != 1)) {
    return absl::FailedPreconditionError(Cat("cannot start TLS: ", TakeOpenSslError()));
  }
  if (SSL_CTX_get_ssl_method(context_.get()) == TLS_server_method()) {
    SSL_set_accept_state(session.get());
  } else {
    SSL_set_connect_state(session.get());
  }
  return session;
}

std::optional<PeerCertificate> VerifiedPeer(const SSL& session) {
  const X509* const certificate = SSL_get0_peer_certificate(&session);
  if (certificate == nullptr || SSL_get_verify_result(&session) != X509_V_OK ||
      X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0) {
    return std::nullopt;
  }
  PeerCertificate peer{.organizations = SubjectFields(*certificate, NID_organizationName)};
  std::vector<std::string> names = SubjectFields(*certificate, NID_commonName);
  if (!names.empty()) peer.common_name = std::move(names.back());
  const STACK_OF(X509)* const chain = SSL_get0_verified_chain(&session);
  if (sk_X509_num(chain) < 1) return std::nullopt;
  peer.authority = Fingerprint(*sk_X509_value(chain, sk_X509_num(chain) - 1));
  return peer;
}

absl::StatusOr<std::shared_ptr<SSL_CTX>> MakeClientTlsContext(const ClientTlsOptions& options,
                                                              const std::string& host) {
  KEELSON_ASSIGN_OR_RETURN(TlsContext context, TlsContext::ForClient(options, host));
  return std::move(context).Release();
}

}  // namespace keelson::http
