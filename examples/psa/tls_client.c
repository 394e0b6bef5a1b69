/* Mbed TLS's TLS 1.3 client, whose private key has never been outside the core.
 *
 *   tls_client request                          prints a request for that key's certificate
 *   tls_client HOST PORT AUTHORITY CERTIFICATE  connects, and prints what the server says
 *
 * Only the key's id is particular to the core. docs/psa.md says how to build it.
 */
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/psa_util.h>
#include <mbedtls/ssl.h>
#include <mbedtls/x509_csr.h>
#include <stdio.h>
#include <stdlib.h>

#include "ecc_core_psa.h"

#define CHECK(call) check(call, #call)
#define RANDOM mbedtls_psa_get_random, MBEDTLS_PSA_RANDOM_STATE

static int check(int result, const char *call) {
  char reason[200];
  if (result >= 0) return result;
  mbedtls_strerror(result, reason, sizeof reason);
  fprintf(stderr, "tls_client: error: %s gives %d: %s\n", call, result, reason);
  exit(1);
}

static void print_request(mbedtls_pk_context *key) {
  unsigned char text[1024];
  mbedtls_x509write_csr request;
  mbedtls_x509write_csr_init(&request);
  mbedtls_x509write_csr_set_key(&request, key);
  mbedtls_x509write_csr_set_md_alg(&request, MBEDTLS_MD_SHA256);
  CHECK(mbedtls_x509write_csr_set_subject_name(&request, "CN=device"));
  CHECK(mbedtls_x509write_csr_pem(&request, text, sizeof text, RANDOM));
  fputs((const char *)text, stdout);
}

static void converse(mbedtls_pk_context *key, const char *host, const char *port,
                     const char *authority_file, const char *certificate_file) {
  mbedtls_x509_crt authority, certificate;
  mbedtls_x509_crt_init(&authority);
  mbedtls_x509_crt_init(&certificate);
  CHECK(mbedtls_x509_crt_parse_file(&authority, authority_file));
  CHECK(mbedtls_x509_crt_parse_file(&certificate, certificate_file));

  mbedtls_ssl_config config;
  mbedtls_ssl_config_init(&config);
  CHECK(mbedtls_ssl_config_defaults(&config, MBEDTLS_SSL_IS_CLIENT, MBEDTLS_SSL_TRANSPORT_STREAM,
                                    MBEDTLS_SSL_PRESET_DEFAULT));
  mbedtls_ssl_conf_min_tls_version(&config, MBEDTLS_SSL_VERSION_TLS1_3);
  mbedtls_ssl_conf_authmode(&config, MBEDTLS_SSL_VERIFY_REQUIRED);
  mbedtls_ssl_conf_ca_chain(&config, &authority, NULL);
  mbedtls_ssl_conf_rng(&config, RANDOM);
  CHECK(mbedtls_ssl_conf_own_cert(&config, &certificate, key));

  mbedtls_net_context network;
  mbedtls_ssl_context tls;
  mbedtls_net_init(&network);
  mbedtls_ssl_init(&tls);
  CHECK(mbedtls_ssl_setup(&tls, &config));
  CHECK(mbedtls_ssl_set_hostname(&tls, host));
  CHECK(mbedtls_net_connect(&network, host, port, MBEDTLS_NET_PROTO_TCP));
  mbedtls_ssl_set_bio(&tls, &network, mbedtls_net_send, mbedtls_net_recv, NULL);
  CHECK(mbedtls_ssl_handshake(&tls));

  static const unsigned char request[] = "GET / HTTP/1.0\r\n\r\n";
  unsigned char reply[4096];
  CHECK(mbedtls_ssl_write(&tls, request, sizeof request - 1));
  for (int size; (size = mbedtls_ssl_read(&tls, reply, sizeof reply));) {
    if (size == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY) break;
    fwrite(reply, 1, (size_t)CHECK(size), stdout);
  }
}

int main(int argc, char **argv) {
  if (argc != 2 && argc != 5) {
    fputs("usage: tls_client request | HOST PORT AUTHORITY CERTIFICATE\n", stderr);
    return 2;
  }
  mbedtls_pk_context key;
  mbedtls_pk_init(&key);
  CHECK(psa_crypto_init());
  CHECK(mbedtls_pk_setup_opaque(&key, ECC_PSA_DERIVED_KEY_ID(0)));
  if (argc == 2)
    print_request(&key);
  else
    converse(&key, argv[1], argv[2], argv[3], argv[4]);
  return 0;
}
