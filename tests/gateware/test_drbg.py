"""The core's generator against OpenSSL's HMAC-DRBG, on the same entropy."""

import subprocess
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from ecc_core import Opcode
from ecc_core.designs.plan import Plan
from ecc_core.model.ecdsa import leftmost_bits
from ecc_core.protocol.codes import REPLACE
from ecc_core.protocol.schema import Request
from ecc_core.sim.requests import run_request
from ecc_core.sim.simulator import open_core
from ecc_core.tools.external import find_tool
from support import TWO_WORDS_FILE

# It reads lines of "s ENTROPY MORE" to seed, and "g BYTES" to generate.
GENERATOR = r"""
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  unsigned strength = 256, never = 0;
  EVP_RAND_CTX *source = EVP_RAND_CTX_new(EVP_RAND_fetch(NULL, "TEST-RAND", NULL), NULL);
  OSSL_PARAM claim[] = {OSSL_PARAM_uint("strength", &strength), OSSL_PARAM_END};
  if (!EVP_RAND_instantiate(source, 0, 0, NULL, 0, claim)) return 1;
  EVP_RAND_CTX *drbg = EVP_RAND_CTX_new(EVP_RAND_fetch(NULL, "HMAC-DRBG", NULL), source);
  OSSL_PARAM kind[] = {OSSL_PARAM_utf8_string("mac", "HMAC", 4),
                       OSSL_PARAM_utf8_string("digest", "SHA256", 6),
                       OSSL_PARAM_uint("reseed_requests", &never), OSSL_PARAM_END};
  char action, first[999], second[999];
  for (int seeded = 0; scanf(" %c %998s", &action, first) == 2; seeded = 1) {
    if (action == 'g') {
      unsigned char out[99];
      if (!EVP_RAND_generate(drbg, out, atoi(first), 0, 0, NULL, 0)) return 2;
      for (int i = 0; i < atoi(first); i++) printf("%02x", out[i]);
      printf("\n"), fflush(stdout);
      continue;
    }
    long size, more_size;
    if (scanf("%998s", second) != 1) return 3;
    unsigned char *noise = OPENSSL_hexstr2buf(first, &size);
    unsigned char *more = OPENSSL_hexstr2buf(second, &more_size);
    /* To instantiate, the last bytes of the noise are the nonce. */
    OSSL_PARAM given[] = {OSSL_PARAM_octet_string("test_entropy", noise, size - 16 * !seeded),
                          OSSL_PARAM_octet_string("test_nonce", noise + size - 16, 16),
                          OSSL_PARAM_END};
    if (!EVP_RAND_CTX_set_params(source, given)) return 4;
    if (!(seeded ? EVP_RAND_reseed(drbg, 0, NULL, 0, more, more_size)
                 : EVP_RAND_instantiate(drbg, 0, 0, more, more_size, kind)))
      return 5;
  }
}
"""


@pytest.mark.slow
@pytest.mark.needs("cc", "verilator")
def test_generated_keys_are_those_that_openssl_draws(tmp_path):
    prefix = Path(find_tool("verilator")).parent.parent  # OpenSSL is installed beside it.
    if not (prefix / "include" / "openssl").is_dir():
        pytest.skip("OpenSSL's headers are not installed")
    (tmp_path / "drbg.c").write_text(GENERATOR)
    paths = f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"
    subprocess.run(["cc", "drbg.c", *paths, "-lcrypto"], cwd=tmp_path, check=True)
    plan, rng = Plan.of(TWO_WORDS_FILE, operations="sealed,verify,encryption"), Random(0)
    curve, n = plan.curve, plan.curve.order
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with (
        subprocess.Popen(tmp_path / "a.out", **pipes) as openssl,
        closing(open_core(plan, "verilator")) as bench,
    ):

        def draw(size):
            print("g", size, file=openssl.stdin)
            return bytes.fromhex(openssl.stdout.readline())

        for _ in range(20):
            noise, more = rng.randbytes(128), rng.randbytes(rng.randrange(1, 33))
            print("s", noise.hex(), more.hex(), file=openssl.stdin)
            while (c := leftmost_bits(draw(-(-n.bit_length() // 8)), n)) > n - 2:
                pass
            assert len(draw(32)) == 32  # The core draws ahead for its next signature.
            data, samples = (int.from_bytes(each, "little") for each in (more, noise))
            request = Request(
                op=Opcode.GENERATE_KEY, infinity=REPLACE, slot=1, data=data, length=len(more)
            )
            public = run_request(bench, plan, request, noise=samples)[1:3]
            assert public == curve.multiply(c + 1, curve.generator)
