"""Credentials are hidden wherever they stand, and ordinary text is left alone."""

import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tyl.host.secrets.redact import Secret, candidates, find_secrets, redact
from tyl.vault.events import Event, EventKind, append, read_events
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author, Vault


def noise(length, letters=string.ascii_letters + string.digits):
    """Credentials are put together here, so that no scanner finds one in this file."""
    return "".join(random.Random(length).choices(letters, k=length))


def hexadecimal(length):
    return noise(length, "0123456789abcdef")


CAPITALS = string.ascii_uppercase + string.digits
TOKENS = {
    "1password-token": "ops_" + "eyJ" + noise(80),
    "age-key": "AGE-SECRET-" + "KEY-1" + noise(58, CAPITALS),
    "anthropic-key": "sk-ant-" + "api03-" + noise(93) + "-_AA",
    "atlassian-token": "ATATT3" + noise(180),
    "aws-access-key": "AKIA" + noise(16, CAPITALS),
    "aws-bedrock-key": "ABSK" + noise(120),
    "azure-secret": "abc8" + "Q~" + noise(34),
    "databricks-token": "dapi" + hexadecimal(32),
    "digitalocean-token": "dop_v1_" + hexadecimal(64),
    "docker-token": "dckr_pat_" + noise(27),
    "doppler-token": "dp.pt." + noise(43),
    "figma-token": "figd_" + noise(40),
    "fly-token": "fo1_" + noise(43),
    "github-token": "ghp_" + noise(36),
    "gitlab-token": "glpat-" + noise(20),
    "google-api-key": "AIza" + noise(35),
    "google-oauth": "GOCSPX-" + noise(28),
    "grafana-token": "glsa_" + noise(32) + "_" + hexadecimal(8),
    "groq-key": "gsk_" + noise(52),
    "huggingface-token": "hf_" + noise(34),
    "jwt": "eyJ" + noise(30) + ".eyJ" + noise(50) + "." + noise(43),
    "langsmith-key": "lsv2_pt_" + hexadecimal(32) + "_" + hexadecimal(10),
    "linear-key": "lin_api_" + noise(40),
    "mailchimp-key": hexadecimal(32) + "-us14",
    "mailgun-key": "key-" + hexadecimal(32),
    "netlify-token": "nfp_" + noise(36),
    "new-relic-key": "NRAK-" + noise(27, CAPITALS),
    "notion-token": "ntn_" + noise(46),
    "npm-token": "npm_" + noise(36),
    "openai-key": "sk-proj-" + noise(120),
    "openrouter-key": "sk-or-v1-" + hexadecimal(64),
    "perplexity-key": "pplx-" + noise(48),
    "planetscale-token": "pscale_tkn_" + noise(43),
    "postman-key": "PMAK-" + hexadecimal(24) + "-" + hexadecimal(34),
    "pulumi-token": "pul-" + hexadecimal(40),
    "pypi-token": "pypi-" + "AgEIcHlwaS5vcmc" + noise(70),
    "replicate-token": "r8_" + noise(37),
    "rubygems-key": "rubygems_" + hexadecimal(48),
    "sendgrid-key": "SG." + noise(22) + "." + noise(43),
    "sentry-token": "sntryu_" + hexadecimal(64),
    "shopify-token": "shpat_" + hexadecimal(32),
    "slack-token": "xoxb-" + "1234567890-1234567890-" + noise(24),
    "square-token": "sq0atp-" + noise(22),
    "stripe-key": "sk_live_" + noise(24),
    "stripe-webhook": "whsec_" + noise(32),
    "supabase-key": "sbp_" + hexadecimal(40),
    "tailscale-key": "tskey-auth-" + noise(12) + "-" + noise(32),
    "telegram-token": "123456789" + ":AA" + noise(33),
    "terraform-token": noise(14) + ".atlasv1." + noise(67),
    "twilio-key": "SK" + hexadecimal(32),
    "vault-token": "hvs." + noise(90),
    "xai-key": "xai-" + noise(80),
}
GITHUB = TOKENS["github-token"]
PASSWORD_PLACES = [
    "postgres://app:§@db.internal:5432/app",
    "redis://:§@cache",
    "https://ann@example.com:§@example.com/repo.git",
    "DB_PASSWORD=§",
    "export PGPASSWORD='§'",
    "SMTP_PASS=§ ./send",
    'password = "§"',
    "password = §",
    'password: str = "§"',
    "password: §",
    "**Password:** §",
    "Password: `§`",
    '{"user": "ann", "password": "§"}',
    "'passwd' => '§',",
    'os.environ["DB_PASSWORD"] = "§"',
    "Server=db;Uid=sa;Pwd=§;Encrypt=true",
    "https://example.com/login?token=$T&password=§&next=1",
    "<password>§</password>",
    "- name: DB_PASSWORD\n  value: §",
    "deploy --password § --force",
    "deploy --db-password=§",
    "mysql -u root -p§ shop",
    "sshpass -p '§' ssh host",
    "docker login -u ann -p § registry",
    "curl -s -u ann:§ https://example.com",
    "machine example.com login ann password §",
    "CREATE USER app WITH PASSWORD '§';",
    "my password is § by the way",
    "log in with password § on staging",
    "the password for the staging db is §",
    "the creds are admin:§ on staging",
    "login: ana@example.com / § for now",
    "DSN=app:§@tcp(db:3306)/app",
    "jdbc:oracle:thin:scott/§@db:1521",
    "define('DB_PASSWORD', '§');",
    "os.getenv('DB_PASSWORD', '§')",
    "process.env.DB_PASSWORD || '§';",
    "POSTGRES_PASSWORD: ${DB_PASSWORD:-§}",
    "id:ana pw:§ on staging",
    "CREATE USER ana IDENTIFIED BY §;",
    "db:5432:app:admin:§",
    "echo 'root:§' | chpasswd",
    "ldapsearch -x -w § uid=ana",
    "<add key='Password' value='§' />",
    "{'Name':'/prod/db/password','Type':'SecureString','Value':'§'}",
]
KEY_PLACES = [
    "aws_secret_access_key = §",
    "API_KEY=§",
    "SECRET_KEY_BASE=§",
    "STRIPE_KEY=§",
    'client_secret: "§"',
    "const apiKey = '§';",
    "//registry.example.com/:_authToken=§",
    '{"auth": "§"}',
    "AccountName=a;AccountKey=§;EndpointSuffix=x",
    "curl -H 'Authorization: Bearer §'",
    "Authorization: Basic §",
    '{"Authorization": "token §"}',
    "X-Api-Key: §",
    "Cookie: theme=dark; session=§",
    "deploy --token §",
    "aws configure set aws_secret_access_key §",
    "the API key is §",
    "https://§@example.com/repo.git",
    "https://example.com/file?sv=1&sig=§",
    "https://hooks.slack.com/services/T0000/B0000/§",
    "https://discord.com/api/webhooks/123456789012345678/§",
]
ORDINARY = [
    "1Password: `SOME_VARIABLE`",
    "It is kept in 1Password: Engineering",
    "The password: `DB_PASSWORD`, from the environment",
    "ssh -i <private key> host",
    "a <private/> b",
    "apiKey: config.S3_API_KEY,",
    "API_KEY=your-s3-key",
    "enc_secret: &X25519Secret,",
    "--- PASS: TestLogin2 (0.01s)",
    "PWD=/Users/ana/app2",
    "login: docs/login2.md",
    "field('password', 'Enter it')",
    "${DB_PASSWORD:-$OTHER}",
    "commit " + hexadecimal(40),
    "id: 123e4567-e89b-12d3-a456-426614174000",
    "sha256:" + hexadecimal(64),
    'password = os.environ["DB_PASSWORD"]',
    'password = os.getenv("DB_PASSWORD")',
    "const token = process.env.GITHUB_TOKEN;",
    "connect(user=user, password=password)",
    "connect(password=db_password2)",
    "self.password = candidate",
    "user.password = hashedValue",
    "has_password = checked",
    "def login(typed):\n    password = typed\n",
    "password = args.password",
    "def login(name: str, password: str) -> Token:",
    "password: Optional[str] = None",
    'password = input("Password: ") + other("x")',
    "if password == expected2:",
    "token = base64.b64encode(raw)",
    "token = lexer.next_token()",
    'token = "NUMBER"',
    "second_pass: cleanup",
    "password: SecretStr",
    "password: newPassword",
    "token: 4096-token window",
    "private_key: ed25519.Ed25519PrivateKey",
    'headers["Authorization"] = _basic_auth(user)',
    "max_tokens: 4096, token_count=123456789",
    "MAX_TOKEN=12345678",
    "The password is hashed with bcrypt, and the token is rotated daily.",
    "The password is base64-encoded.",
    "Password: never store it in the repository.",
    "Pass --password to set it, or use --token instead.",
    '"password": "Password is required"',
    "Authorization: required for every endpoint; use Bearer authentication.",
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer YOUR_ACCESS_TOKEN",
    "API_KEY=your-api-key-here",
    "API_KEY=<your key>",
    "API_KEY=sk-...",
    "PASSWORD=********",
    "DB_PASSWORD=${DB_PASSWORD}",
    "DB_PASSWORD=$(cat /run/secrets/db)",
    "DB_PASSWORD_FILE=/run/secrets/db1",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "postgres://user:password@localhost/db",
    "postgres://app:${DB_PASSWORD}@db/app",
    'f"postgres://{user}:{secret}@{host}"',
    "git@github.com:acme/api.git and ssh://git@example.com:22/acme/api.git",
    "http://localhost:3000/@scope/package",
    "PWD=/home/ann/project1",
    "tests: 12 pass, 0 fail; pass: 12345",
    "docker run mysql -p3306:3306",
    "docker run -u 1000:1000 image",
    f'passphrase = "scrypt$16384$8$1${hexadecimal(32)}${hexadecimal(64)}"',
    "The task-runner-configuration-for-everything uses sk-learn.",
    "A key file starts with -----BEGIN RSA PRIVATE" + " KEY----- and ends likewise.",
    f"-----BEGIN CERTIFICATE-----\n{noise(64)}\n-----END CERTIFICATE-----",
    "fn sign(key: &PKey<Private>) -> Vec<u8> {",
    "Add the password to config/db2.yml first.",
    "Wrap it in `<private>` tags to keep it out.",
    "See [[rotate-the-api-key-k3x9ab]] for the token rotation-policy-k3x9ab.",
]
KEY_LINES = f"{noise(64)}\n{noise(65)[1:]}\n{noise(18)}=="
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize("kind", TOKENS)
def test_token_is_hidden_and_named(kind):
    for place in ("§", "use § now.", '{"out": "one\\n§\\ntwo"}', "(`§`)"):
        assert redact(place.replace("§", TOKENS[kind])) == (place.replace("§", f"[REDACTED {kind}]"), (kind,))


@pytest.mark.parametrize(
    ("place", "secret"),
    [(place, secret) for place in PASSWORD_PLACES for secret in ("hunter" + "2", "S3c!r@t#" + "Pw9")]
    + [(place, secret) for place in KEY_PLACES for secret in (noise(40), hexadecimal(32))],
)
def test_secret_is_known_by_its_place_in_plain_and_in_escaped_text(place, secret):
    text = place.replace("§", secret)
    hidden = redact(text).text
    assert secret[:5] not in hidden and secret[-4:] not in hidden
    assert hidden.endswith(place.partition("§")[2])
    assert find_secrets(hidden) == []
    assert json.loads(redact(json.dumps(text)).text) == hidden


@pytest.mark.parametrize(
    "place",
    [
        "DB_PASSWORD=§ make",
        "password: §\nport: 1",
        "[client]\nuser = ann\npassword = §\nport = 1",
        "[client]\npassword = §\n[mysqldump]\npassword = §\n",
        "spring.datasource.password = §",
        'password = "§ and a horse"',
        "amqp://guest:§@mq",
        'the password is "§"',
        "password: Big§",
        'password: "[x9§"',
        "DB_PASS=pa\\§",
        "api_key: §andalongtail",
    ],
)
def test_password_of_letters_alone_is_hidden(place):
    assert "swordfish" not in redact(place.replace("§", "swordfish")).text


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == (text, ())
    assert redact(json.dumps(text)).kinds == ()


@pytest.mark.parametrize(
    "key",
    [
        f"{BEGIN}\n{KEY_LINES}\n{END}",
        f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n{KEY_LINES}",
        f"{BEGIN}\n{KEY_LINES}".replace("\n", "\n    12\t"),
        f"{KEY_LINES}\n{END}",
    ],
    ids=["whole", "cut off", "numbered lines", "tail only"],
)
def test_private_key_is_hidden(key):
    assert redact(f"before: {key}\nand after").text == "before: [REDACTED private-key]\nand after"
    assert redact(json.dumps(key)).text == '"[REDACTED private-key]"'


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("a <private>b\nc</private> d <PRIVATE>e</Private> f", "a § d § f"),
        ("a <private>b <private>c</private> d</private> e", "a § e"),
        ("a <private >b</private > c < private>d</ private> e", "a § c § e"),
        ('a <private reason="x > y"\n  by=hr>b</private> c <private hr>d</private> e', "a § c § e"),
        ("a <private reason='hr'>never closed", "a §"),
        ("a <private>b <private key> c</private> d", "a § d"),
        ("a <private>never closed\nb", "a §"),
        ("a \\u003cprivate\\u003eb\\u003c/private\\u003e c", "a § c"),
    ],
)
def test_private_text_is_hidden(text, hidden):
    assert redact(text) == (hidden.replace("§", "[REDACTED private]"), ("private",))


def test_false_alarm_mark_silences_its_line_but_not_redaction():
    text = f"one\n{GITHUB} <!-- tyl:allow -->\n\n{GITHUB}\n"
    assert find_secrets(text) == [Secret(4, "github-token")]
    assert GITHUB not in redact(text).text


PIECES = [
    *PASSWORD_PLACES,
    *KEY_PLACES,
    *TOKENS.values(),
    *ORDINARY,
    BEGIN,
    END,
    KEY_LINES,
    "<private>",
    *" \n\"'=:@\\",
]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from([GITHUB, noise(24), "[REDACTED password]", "}"]))
def test_redacted_text_holds_nothing_more_to_find(pieces, secret):
    hidden = redact("".join(pieces).replace("§", secret)).text
    assert find_secrets(hidden) == []
    assert GITHUB not in hidden


def test_ordinary_text_compiles_no_pattern():
    text = "3 passed. The author sorts each token with sorted(key=len); see https://example.com/login for the value."
    assert list(candidates(text, text.lower())) == []


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("the db password is §", "aKqPzmWv" + "RtYxLbNc"),
        ("password: §", "aB(x9$" + "kLm2"),
        ("here is the token\n§", hexadecimal(40)),
        ("Key       Value\npassword    §\n", "hunter" + "2"),
    ],
)
def test_a_name_beside_or_above_a_value_is_evidence(place, secret):
    assert secret not in redact(place.replace("§", secret)).text


@pytest.mark.parametrize(
    ("command", "output", "secret"),
    [
        ("printenv DB_PASSWORD", "§\n", "sunshine"),
        ("printenv DB_USER DB_PASS", "admin\n§\n", "hunter" + "2"),
        ("gh auth status; op read op://work/db/key", "You are logged in to the host.\n§\n", noise(30)),
        ("az keyvault secret show --name db", '{"name": "db", "value": "§"}', noise(20)),
        ("kubectl get secret db -o yaml", "data:\n  url: §\nkind: Secret\n", noise(24)),
    ],
)
def test_a_command_that_asks_for_a_secret_is_evidence_about_its_output(box, command, output, secret):
    output = output.replace("§", secret)
    assert redact(output, "cat notes").text == output
    box.hook(
        "PostToolUse",
        box.project(),
        tool_name="Bash",
        tool_input={"command": command},
        tool_response={"stdout": output},
    )
    (event,) = read_events(Vault(box.vault), "s1")
    assert event.output == output.replace(secret, "[REDACTED secret]")


@pytest.mark.parametrize("output", ["src/oauth2/token.py\n", "12\n", "true", "README\nsetup\nv2beta\ndocs\ntests\n"])
def test_other_output_of_such_a_command_is_kept(output):
    assert redact(output, "grep -rl token").text == output


def test_a_question_is_evidence_about_its_answer(box):
    answer = Event(EventKind.PROMPT, "sunshine", "AskUserQuestion", "What is the database password?")
    append(box.caller(author=Author(Source.AGENT, "claude-code", "s1")), answer)
    assert [event.text for event in read_events(Vault(box.vault), "s1")] == ["[REDACTED secret]"]
