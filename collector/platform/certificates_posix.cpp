// Finds the trusted certificates on POSIX systems.
#include <openssl/ssl.h>
#include <unistd.h>

#include <array>

#include "collector/platform/certificates.h"
#include "shared/platform/platform.h"

namespace logchute::platform {
namespace {

constexpr std::array certificate_bundles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, Red Hat, Amazon Linux
    "/etc/pki/tls/certs/ca-bundle.crt",                   // older Fedora and Red Hat
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",                                  // macOS
};

// A static OpenSSL knows only the paths of the distribution that built it.
bool openssl_knows_where_to_look() {
  return !environment(X509_get_default_cert_file_env()).empty() ||
         !environment(X509_get_default_cert_dir_env()).empty() ||
         ::access(X509_get_default_cert_file(), F_OK) == 0 ||
         ::access(X509_get_default_cert_dir(), F_OK) == 0;
}

}  // namespace

void trust_system_authorities(ssl_ctx_st* context) {
  SSL_CTX_set_default_verify_paths(context);
  if (openssl_knows_where_to_look()) return;
  for (const char* bundle : certificate_bundles) {
    if (::access(bundle, R_OK) == 0 && SSL_CTX_load_verify_file(context, bundle) == 1) return;
  }
}

}  // namespace logchute::platform
