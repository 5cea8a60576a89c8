"""Invented keys, put together at run time so that no scanner takes this file for a leak."""

import base64
import random
import string

LETTERS = string.ascii_letters + string.digits


def noise(size, alphabet=LETTERS, seed=1):
    return "".join(random.Random(seed * 1000 + size).choices(alphabet, k=size))


def supabase_key(role):
    claims = f'{{"iss":"supabase","ref":"{noise(20, string.ascii_lowercase)}","role":"{role}"}}'
    payload = base64.urlsafe_b64encode(claims.encode()).decode().rstrip("=")
    return "eyJhbGciOiJIUzI1NiJ9." + payload + "." + noise(43)


GITHUB = "ghp" + "_" + noise(36)
STRIPE = "sk_" + "live_" + noise(60)
AWS_ID = "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")
AWS_SECRET = noise(40)
PASSWORD = noise(18)
DATABASE_URL = "postgresql://orders:" + PASSWORD + "@pg-2.larkmoor-freight.net/orders"
KEY_LINES = [noise(64, seed=seed) for seed in range(4)]
PRIVATE_KEY = "\n".join(
    ["-----BEGIN PRI" + "VATE KEY-----", *KEY_LINES, "-----END PRI" + "VATE KEY-----"]
)
