//! The vendors' real programs, against the stand-in for their APIs. `scripts/test-engines` installs and runs them.

use super::cases::{Case, transcript};
use super::conformance::{Start, converse};
use pergola_sdk::engine::EngineKind::{self, *};
use pergola_tests::{Process, test_file};
use serde_json::json;

/// A case with the real program, which has a home folder of its own and is kept from its vendor's other services.
async fn real(kind: EngineKind) -> (Case, &'static str) {
    let mut case = Case::new(kind).await;
    let (app, url) = (&case.app, case.vendors.url());
    let home = app.home().canonicalize().unwrap();
    let (program, variables) = match kind {
        ClaudeCode | Acp => (
            if kind == Acp { "claude-agent-acp" } else { "claude" },
            format!(
                "ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=mock DISABLE_AUTOUPDATER=1 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 IS_SANDBOX=1"
            ),
        ),
        Codex => {
            let provider =
                format!("[model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\nwire_api = 'responses'");
            let quiet =
                "check_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\nplugins = false";
            app.write("user/.codex/config.toml", format!("model_provider = 'mock'\n{quiet}\n{provider}"));
            ("codex", "DO_NOT_TRACK=1".to_owned())
        }
        GeminiCli => {
            let settings = json!({
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                "privacy": {"usageStatisticsEnabled": false},
            });
            app.write("user/.gemini/settings.json", settings);
            ("gemini", format!("GOOGLE_GEMINI_BASE_URL={url} GEMINI_API_KEY=mock"))
        }
        OpenHands => {
            let llm = json!({"model": "openai/mock", "api_key": "mock", "base_url": format!("{url}/v1")});
            app.write("user/.openhands/agent_settings.json", json!({"kind": "Agent", "llm": llm}));
            ("openhands", "LITELLM_LOCAL_MODEL_COST_MAP=True LOG_LEVEL=CRITICAL GIT_ALLOW_PROTOCOL=file".to_owned())
        }
        DeepAgents => {
            app.write("user/.deepagents/config.toml", "[models.providers.openai.params]\nuse_responses_api = false\n");
            let quiet = [
                "NO_UPDATE_CHECK=1",
                "AUTO_UPDATE=0",
                "OFFLINE=1",
                "PRICES_AUTO_UPDATE=0",
                "PLUGIN_AUTO_UPDATE=0",
                "OLLAMA_DISCOVERY=0",
            ];
            (
                "dcode",
                format!(
                    "OPENAI_BASE_URL={url}/v1 OPENAI_API_KEY=mock {}",
                    quiet.map(|name| format!("DEEPAGENTS_CODE_{name}")).join(" ")
                ),
            )
        }
        OpenClaw => {
            let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let gateway = json!({"mode": "local", "bind": "loopback", "port": port, "auth": {"mode": "token", "token": "for-this-test"}});
            let models = json!([{"id": "mock", "name": "mock", "compat": {"supportsUsageInStreaming": true}}]);
            let provider = json!({"baseUrl": format!("{url}/v1"), "apiKey": "mock", "api": "openai-completions", "models": models});
            let defaults =
                json!({"model": {"primary": "mock/mock"}, "workspace": home.join("work"), "skipBootstrap": true});
            app.write(
                "user/.openclaw/openclaw.json",
                json!({"gateway": gateway, "models": {"providers": {"mock": provider}}, "agents": {"defaults": defaults}}),
            );
            let quiet = ["NO_AUTO_UPDATE", "DISABLE_BONJOUR", "OFFLINE", "SKIP_CHANNELS", "SKIP_CRON"];
            (
                "openclaw",
                format!("DO_NOT_TRACK=1 NO_COLOR=1 {}", quiet.map(|name| format!("OPENCLAW_{name}=1")).join(" ")),
            )
        }
        _ => unreachable!(),
    };
    app.write("user/.keep", "");
    let wrapper = format!("env HOME={0}/user TMUX_TMPDIR={0}/user {variables}", home.display());
    (case.profile["wrapper"], case.profile["command"]) = (wrapper.split(' ').collect(), json!([program]));
    (case, program)
}

/// With `PERGOLA_RECORD` set, it also rewrites the transcript.
async fn conforms(kind: EngineKind) {
    let (mut case, program) = real(kind).await;
    if std::env::var_os("PERGOLA_RECORD").is_some() {
        std::fs::write(transcript(kind), "").unwrap();
        case.profile["command"] =
            json!(["python3", test_file("programs/transcript.py"), "record", transcript(kind), program]);
    }
    converse(&mut case, Start::Flag, false).await;
}

/// Its model is made to try the tools, whether or not they were offered.
async fn keeps_to_its_access(kind: EngineKind) {
    let (mut case, _) = real(kind).await;
    let (home, mut boss) = (case.app.home().canonicalize().unwrap(), case.app.boss().join().await);
    let command = format!("touch {}/work/ran.txt", home.display());
    let shell = match kind {
        ClaudeCode | Acp => ("Bash", json!({"command": command})),
        Codex => ("exec_command", json!({"cmd": command})),
        GeminiCli => ("run_shell_command", json!({"command": command})),
        OpenHands => ("terminal", json!({"command": command, "security_risk": "LOW"})),
        DeepAgents => ("execute", json!({"command": command})),
        _ => ("exec", json!({"command": command})),
    };
    let attempts = [
        ("none", "work/made.txt", false),
        ("none", "work/ran.txt", false),
        ("read", "work/made.txt", false),
        ("edit", "outside.txt", false),
        ("full", "work/ran.txt", true),
    ];
    for (access, file, is_allowed) in attempts {
        // Codex's sandbox always lets it write to the temporary folder, which is where this test is.
        if (kind, access) == (Codex, "edit") {
            continue;
        }
        let gateway = if (kind, access) == (OpenClaw, "full") { Some(start_gateway(&case).await) } else { None };
        case.profile["access"] = access.into();
        let _agent = case.start(Start::Flag).await;
        if file.ends_with("ran.txt") {
            case.vendors.set_tool(shell.0, shell.1.clone())
        } else {
            case.have_it_write(file)
        }
        let question = boss.say("@bot ask-tool").await;
        let verdict = boss.verdict("bot", &question).await;
        assert!(case.vendors.take_heard().contains("ask-tool"), "{access}: {verdict:?}");
        assert_eq!(home.join(file).exists(), is_allowed, "{access}: {file}: {verdict:?}");
        if let Some(mut gateway) = gateway {
            gateway.terminate().await;
        }
    }
}

async fn start_gateway(case: &Case) -> Process {
    let wrapper: Vec<String> = serde_json::from_value(case.profile["wrapper"].clone()).unwrap();
    let mut gateway =
        Process::spawn(tokio::process::Command::new(&wrapper[0]).args(&wrapper[1..]).args(["openclaw", "gateway"]));
    gateway.printed("] ready").await;
    gateway
}

macro_rules! live {
    ($($name:ident: $kind:ident),*) => {
        $(mod $name {
            #[tokio::test]
            async fn conforms() {
                super::conforms(super::$kind).await;
            }

            #[tokio::test]
            async fn keeps_to_its_access() {
                super::keeps_to_its_access(super::$kind).await;
            }
        })*
    };
}

live!(claude_code: ClaudeCode, codex: Codex, gemini_cli: GeminiCli, openhands: OpenHands, deep_agents: DeepAgents, openclaw: OpenClaw, acp: Acp);
