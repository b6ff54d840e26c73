// libcurl learns the place of the system's certificates when it is built, but the portable executable runs
// on many systems. The linker sends each call of curl_easy_init here.
#include <curl/curl.h>
#include <unistd.h>

#include <initializer_list>

extern "C" {

CURL* plain_easy_init() asm("__real_curl_easy_init");
CURL* easy_init_with_roots() asm("__wrap_curl_easy_init");

CURL* easy_init_with_roots() {
  CURL* easy = plain_easy_init();
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch
                             "/etc/pki/tls/certs/ca-bundle.crt",                   // RHEL, Amazon Linux
                             "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
                             "/etc/ssl/ca-bundle.pem"}) {                          // SUSE
    if (access(bundle, R_OK) != 0) continue;
    curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, bundle);
    break;
  }
  return easy;
}
}
