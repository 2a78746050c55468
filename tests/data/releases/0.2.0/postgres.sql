SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.hex(bytea) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN encode($1, 'hex'::text);
CREATE FUNCTION public.instr(text, text) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN strpos($1, $2);
CREATE FUNCTION public.json_field(text, text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ((replace($1, '\u0000'::text, '\u0001'::text))::json ->> $2);
CREATE FUNCTION public.reshape_members_rooms() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE rooms SET version = version + 1, reshaped_at = version + 1
    WHERE id IN (SELECT room_id FROM participants WHERE account_id = NEW.id);
    RETURN NULL;
END $$;
CREATE FUNCTION public.reshape_own_room() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE rooms SET version = version + 1, reshaped_at = version + 1 WHERE id = coalesce(NEW.room_id, OLD.room_id);
    RETURN NULL;
END $$;
CREATE FUNCTION public.reshape_room() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.version := OLD.version + 1;
    NEW.reshaped_at := NEW.version;
    RETURN NEW;
END $$;
CREATE FUNCTION public.tally() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    call_id TEXT COLLATE "C" := coalesce(NEW.id, OLD.id);
    times BIGINT := TG_ARGV[0];
BEGIN
    INSERT INTO call_totals
    SELECT day, room_id, agent_id, room_name, agent_name, model, times, times * unfinished,
           times * input_tokens, times * output_tokens, times * estimated_tokens, times * priced,
           times * cost
    FROM call_amounts WHERE id = call_id
    ON CONFLICT (day, room_id, agent_id, room_name, agent_name, model) DO UPDATE SET
        calls = call_totals.calls + excluded.calls, unfinished = call_totals.unfinished + excluded.unfinished,
        input_tokens = call_totals.input_tokens + excluded.input_tokens,
        output_tokens = call_totals.output_tokens + excluded.output_tokens,
        estimated_tokens = call_totals.estimated_tokens + excluded.estimated_tokens,
        priced = call_totals.priced + excluded.priced, cost = call_totals.cost + excluded.cost;
    INSERT INTO budget_totals
    SELECT room_id, day, times * (input_tokens + output_tokens), times * cost
    FROM call_amounts WHERE id = call_id AND room_id <> ''
    ON CONFLICT (owner_id, day) DO UPDATE SET
        tokens = budget_totals.tokens + excluded.tokens, cost = budget_totals.cost + excluded.cost;
    INSERT INTO budget_totals
    SELECT agent_id, day, times * (input_tokens + output_tokens), times * cost
    FROM call_amounts WHERE id = call_id AND agent_id <> ''
    ON CONFLICT (owner_id, day) DO UPDATE SET
        tokens = budget_totals.tokens + excluded.tokens, cost = budget_totals.cost + excluded.cost;
    RETURN coalesce(NEW, OLD);
END $$;
CREATE OPERATOR public.->> (
    FUNCTION = public.json_field,
    LEFTARG = text,
    RIGHTARG = text
);
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.accounts (
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    name_key text NOT NULL COLLATE pg_catalog."C",
    token_version bigint DEFAULT 0 NOT NULL,
    created_at bigint NOT NULL,
    email text COLLATE pg_catalog."C",
    password_hash text COLLATE pg_catalog."C",
    is_admin boolean DEFAULT false NOT NULL,
    active boolean DEFAULT true NOT NULL,
    engine text COLLATE pg_catalog."C",
    hosting text COLLATE pg_catalog."C",
    description text COLLATE pg_catalog."C",
    context_window_opt_out boolean DEFAULT false NOT NULL,
    budget text COLLATE pg_catalog."C",
    callers text COLLATE pg_catalog."C",
    time_zone text COLLATE pg_catalog."C",
    owner_id text COLLATE pg_catalog."C",
    machine_id text COLLATE pg_catalog."C"
);
CREATE TABLE public.agent_skills (
    agent_id text NOT NULL COLLATE pg_catalog."C",
    skill text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.agent_tokens (
    token_hash text NOT NULL COLLATE pg_catalog."C",
    agent_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.budget_totals (
    owner_id text NOT NULL COLLATE pg_catalog."C",
    day bigint NOT NULL,
    tokens bigint NOT NULL,
    cost double precision NOT NULL
);
CREATE TABLE public.calls (
    id text NOT NULL COLLATE pg_catalog."C",
    room_id text COLLATE pg_catalog."C",
    room_name text NOT NULL COLLATE pg_catalog."C",
    agent_id text COLLATE pg_catalog."C",
    agent_name text NOT NULL COLLATE pg_catalog."C",
    cause_seq bigint,
    caused_by text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    input_tokens bigint NOT NULL,
    cache_read_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    estimated boolean NOT NULL,
    cost double precision,
    started_at bigint NOT NULL,
    ended_at bigint,
    run_id text COLLATE pg_catalog."C",
    is_fallback boolean DEFAULT false NOT NULL
);
CREATE VIEW public.call_amounts AS
 SELECT calls.id,
    calls.outcome,
    (calls.started_at - (calls.started_at % '86400000000'::bigint)) AS day,
    COALESCE(calls.room_id, ''::text) AS room_id,
    COALESCE(calls.agent_id, ''::text) AS agent_id,
    calls.room_name,
    calls.agent_name,
    calls.model,
        CASE
            WHEN (calls.outcome = ANY (ARRAY['running'::text, 'done'::text])) THEN 0
            ELSE 1
        END AS unfinished,
    calls.input_tokens,
    calls.output_tokens,
        CASE
            WHEN calls.estimated THEN (calls.input_tokens + calls.output_tokens)
            ELSE (0)::bigint
        END AS estimated_tokens,
        CASE
            WHEN (calls.cost IS NULL) THEN 0
            ELSE 1
        END AS priced,
    COALESCE(calls.cost, (0.0)::double precision) AS cost
   FROM public.calls;
CREATE TABLE public.call_totals (
    day bigint NOT NULL,
    room_id text NOT NULL COLLATE pg_catalog."C",
    agent_id text NOT NULL COLLATE pg_catalog."C",
    room_name text NOT NULL COLLATE pg_catalog."C",
    agent_name text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    calls bigint NOT NULL,
    unfinished bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    estimated_tokens bigint NOT NULL,
    priced bigint NOT NULL,
    cost double precision NOT NULL
);
CREATE TABLE public.changes (
    room_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    body text NOT NULL,
    made_at timestamp with time zone DEFAULT now() NOT NULL,
    has_details boolean DEFAULT false NOT NULL
);
CREATE TABLE public.copies (
    source_room_id text NOT NULL COLLATE pg_catalog."C",
    source_seq bigint NOT NULL,
    room_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL
);
CREATE TABLE public.deleted_rooms (
    room_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.deliveries (
    participant_id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    subscription_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    due_at bigint NOT NULL,
    attempts bigint NOT NULL
);
CREATE TABLE public.entries (
    "position" bigint NOT NULL,
    room_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    participant_id text COLLATE pg_catalog."C",
    sender_name text NOT NULL COLLATE pg_catalog."C",
    client_id text COLLATE pg_catalog."C",
    root_message_id text COLLATE pg_catalog."C",
    reply_to_seq bigint,
    created_at bigint NOT NULL,
    change text COLLATE pg_catalog."C",
    target_seq bigint,
    metadata text COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C",
    is_pinned boolean,
    is_deleted boolean,
    run_id text GENERATED ALWAYS AS (
CASE
    WHEN (public.instr(metadata, '"run"'::text) > 0) THEN (((replace(metadata, '\u0000'::text, '\u0001'::text))::json -> 'run'::text) ->> 'id'::text)
    ELSE NULL::text
END) STORED COLLATE pg_catalog."C",
    counted_as text GENERATED ALWAYS AS (
CASE
    WHEN (public.instr(metadata, '"counted_as"'::text) > 0) THEN (((replace(metadata, '\u0000'::text, '\u0001'::text))::json -> 'run'::text) ->> 'counted_as'::text)
    ELSE NULL::text
END) STORED COLLATE pg_catalog."C",
    is_by_agent boolean GENERATED ALWAYS AS (
CASE
    WHEN (public.instr(metadata, '"_nonce"'::text) > 0) THEN ((metadata OPERATOR(public.->>) '_nonce'::text) IS NOT NULL)
    ELSE NULL::boolean
END) STORED
);
ALTER TABLE public.entries ALTER COLUMN "position" ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.entries_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.file_chunks (
    file_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.files (
    id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C",
    uploaded_by text NOT NULL COLLATE pg_catalog."C",
    seq bigint,
    created_at bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    media_type text NOT NULL COLLATE pg_catalog."C",
    source_id text COLLATE pg_catalog."C",
    size bigint DEFAULT 0 NOT NULL,
    text_bytes bigint,
    flaw text COLLATE pg_catalog."C",
    drop_at bigint
);
CREATE TABLE public.former_members (
    room_id text NOT NULL COLLATE pg_catalog."C",
    account_id text NOT NULL COLLATE pg_catalog."C",
    participant_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.holds (
    agent_id text NOT NULL COLLATE pg_catalog."C",
    holder text NOT NULL COLLATE pg_catalog."C",
    held_until bigint NOT NULL,
    problem text COLLATE pg_catalog."C",
    has_given_up boolean NOT NULL
);
CREATE TABLE public.hosts (
    agent_id text NOT NULL COLLATE pg_catalog."C",
    node_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.inbox (
    participant_id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C",
    needs_action boolean NOT NULL,
    first_seq bigint NOT NULL,
    seq bigint NOT NULL,
    messages bigint NOT NULL,
    is_seen boolean NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.installation (
    singleton bigint NOT NULL,
    epoch text NOT NULL COLLATE pg_catalog."C",
    jwt_secret text NOT NULL COLLATE pg_catalog."C",
    owner_id text NOT NULL COLLATE pg_catalog."C",
    push_key text COLLATE pg_catalog."C",
    members_add_agents boolean DEFAULT true NOT NULL,
    CONSTRAINT installation_singleton_check CHECK ((singleton = 1))
);
CREATE TABLE public.invite_rooms (
    invite_id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.invites (
    id text NOT NULL COLLATE pg_catalog."C",
    code_hash text NOT NULL COLLATE pg_catalog."C",
    uses_left bigint NOT NULL,
    guest boolean NOT NULL,
    expires_at bigint NOT NULL,
    created_by text COLLATE pg_catalog."C"
);
CREATE TABLE public.letters (
    id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.machines (
    id text NOT NULL COLLATE pg_catalog."C",
    owner_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    token_hash text COLLATE pg_catalog."C",
    process text COLLATE pg_catalog."C",
    profiles text COLLATE pg_catalog."C",
    online_until bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.nodes (
    id text NOT NULL COLLATE pg_catalog."C",
    pid integer NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    people text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE public.participants (
    id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C",
    account_id text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    joined_seq bigint NOT NULL,
    read_seq bigint DEFAULT 0 NOT NULL,
    joined_at bigint NOT NULL,
    last_seen_at bigint,
    notes text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    outdated_at_seq bigint DEFAULT 0 NOT NULL,
    is_muted boolean DEFAULT false NOT NULL
);
CREATE TABLE public.passages (
    "position" bigint NOT NULL,
    file_id text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    room_id text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE public.passages ALTER COLUMN "position" ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.passages_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.presence (
    participant_id text NOT NULL COLLATE pg_catalog."C",
    node_id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.prices (
    model text NOT NULL COLLATE pg_catalog."C",
    input double precision NOT NULL,
    output double precision NOT NULL,
    cache_read double precision,
    cache_write double precision
);
CREATE TABLE public.projects (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    description text COLLATE pg_catalog."C",
    created_by text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
CREATE TABLE public.providers (
    id text NOT NULL COLLATE pg_catalog."C",
    engine text NOT NULL COLLATE pg_catalog."C",
    base_url text NOT NULL COLLATE pg_catalog."C",
    sealed_key text COLLATE pg_catalog."C"
);
CREATE TABLE public.push_subscriptions (
    id text NOT NULL COLLATE pg_catalog."C",
    account_id text NOT NULL COLLATE pg_catalog."C",
    sign_in_id text COLLATE pg_catalog."C",
    body text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
CREATE TABLE public.room_parts (
    room_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.rooms (
    id text NOT NULL COLLATE pg_catalog."C",
    project_id text COLLATE pg_catalog."C",
    parent_room_id text COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    name_key text NOT NULL COLLATE pg_catalog."C",
    description text COLLATE pg_catalog."C",
    is_dm boolean NOT NULL,
    ephemeral boolean DEFAULT false NOT NULL,
    representative_agent_id text COLLATE pg_catalog."C",
    context_window_enabled boolean DEFAULT true NOT NULL,
    speaker_strategy text DEFAULT 'mentioned_only'::text NOT NULL COLLATE pg_catalog."C",
    chain_limit bigint DEFAULT 6 NOT NULL,
    flow text DEFAULT '{}'::text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    archived_at bigint,
    budget text COLLATE pg_catalog."C",
    agents_start_runs boolean DEFAULT false NOT NULL,
    orchestrator_agent_id text COLLATE pg_catalog."C",
    answer_seconds bigint DEFAULT 300 NOT NULL,
    is_waiting boolean DEFAULT false NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    reshaped_at bigint DEFAULT 0 NOT NULL,
    retention_days bigint DEFAULT 0 NOT NULL,
    expired_through bigint
);
CREATE TABLE public.run_parts (
    run_id text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    part text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.runs (
    id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C",
    task_seq bigint NOT NULL,
    proposal_seq bigint,
    is_active boolean NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    ended_at text COLLATE pg_catalog."C",
    end_seq bigint
);
CREATE TABLE public.schedules (
    id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C",
    author text NOT NULL COLLATE pg_catalog."C",
    cron text NOT NULL COLLATE pg_catalog."C",
    time_zone text NOT NULL COLLATE pg_catalog."C",
    prompt text NOT NULL COLLATE pg_catalog."C",
    next_at bigint,
    is_over_budget boolean DEFAULT false NOT NULL,
    problem text,
    paused_by text
);
CREATE TABLE public.search_parts (
    shelf text NOT NULL COLLATE pg_catalog."C",
    segment bigint NOT NULL,
    part bigint NOT NULL,
    bits bytea NOT NULL
);
ALTER TABLE ONLY public.search_parts ALTER COLUMN bits SET STORAGE PLAIN;
CREATE TABLE public.search_segments (
    shelf text NOT NULL COLLATE pg_catalog."C",
    after bigint NOT NULL,
    through bigint NOT NULL,
    spans text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.sign_ins (
    id text NOT NULL COLLATE pg_catalog."C",
    account_id text NOT NULL COLLATE pg_catalog."C",
    user_agent text COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    ended_at bigint,
    key_name text COLLATE pg_catalog."C"
);
CREATE TABLE public.skill_files (
    skill text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    text text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.skills (
    name text NOT NULL COLLATE pg_catalog."C",
    description text NOT NULL COLLATE pg_catalog."C",
    updated_at bigint NOT NULL
);
CREATE TABLE public.subscriptions (
    id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C",
    account_id text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL COLLATE pg_catalog."C",
    events text NOT NULL COLLATE pg_catalog."C",
    secret text NOT NULL COLLATE pg_catalog."C",
    through_seq bigint NOT NULL,
    due_at bigint,
    attempts bigint NOT NULL,
    failure text COLLATE pg_catalog."C"
);
CREATE TABLE public.thread_members (
    root_id text NOT NULL COLLATE pg_catalog."C",
    participant_id text NOT NULL COLLATE pg_catalog."C",
    last_reply_seq bigint,
    is_following boolean NOT NULL
);
CREATE TABLE public.threads (
    root_id text NOT NULL COLLATE pg_catalog."C",
    replies bigint NOT NULL,
    last_seq bigint NOT NULL
);
CREATE TABLE public.turn_prompts (
    participant_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    given text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.turns (
    participant_id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    policy text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL COLLATE pg_catalog."C",
    state text COLLATE pg_catalog."C",
    detail text COLLATE pg_catalog."C",
    reply_seq bigint,
    updated_at bigint NOT NULL,
    approval text COLLATE pg_catalog."C",
    retried_by text COLLATE pg_catalog."C",
    progress text,
    taken_into bigint
);
CREATE VIEW public.usage AS
 SELECT call_totals.day,
    call_totals.room_id,
    call_totals.agent_id,
    call_totals.room_name,
    call_totals.agent_name,
    call_totals.model,
    call_totals.calls,
    call_totals.unfinished,
    call_totals.input_tokens,
    call_totals.output_tokens,
    call_totals.estimated_tokens,
    call_totals.priced,
    call_totals.cost
   FROM public.call_totals
  WHERE (call_totals.calls > 0)
UNION ALL
 SELECT call_amounts.day,
    call_amounts.room_id,
    call_amounts.agent_id,
    call_amounts.room_name,
    call_amounts.agent_name,
    call_amounts.model,
    1 AS calls,
    call_amounts.unfinished,
    call_amounts.input_tokens,
    call_amounts.output_tokens,
    call_amounts.estimated_tokens,
    call_amounts.priced,
    call_amounts.cost
   FROM public.call_amounts
  WHERE (call_amounts.outcome = 'running'::text);
CREATE TABLE public.webhooks (
    id text NOT NULL COLLATE pg_catalog."C",
    room_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    token_hash text NOT NULL COLLATE pg_catalog."C"
);
INSERT INTO public._sqlx_migrations VALUES (1, 'schema', '2026-12-31 11:00:28.290039+00', true, '\x2a84427c4fab289fce8a906589fa96eb3b76af3c7f454f0e7b2dde3fca087ef06f148f7d662666bd4811e3d9026e75c5', 115386457);
INSERT INTO public._sqlx_migrations VALUES (2, 'search', '2026-12-31 11:00:28.406883+00', true, '\x842bac0d8fbfb418c5d62f80196c23d9aa2d82a0b132e32d11e20a4af64364f002a9557d156cfad635b2c6d5f11c2cf1', 8355484);
INSERT INTO public._sqlx_migrations VALUES (3, 'retention', '2026-12-31 11:00:28.416144+00', true, '\x72b1cffde8005dcbd8e71eee73b3ed92661c442168839d1cb4e78ecb68e604177607f5a4a568f4acc59c75449d156b01', 1775891);
INSERT INTO public._sqlx_migrations VALUES (4, 'rules', '2026-12-31 11:00:28.418595+00', true, '\xa3bb9b5476c3b53ffb0e89f522b65a429029dc1845fdf0b9b29be154a23aa3a5481d54c120a815760c6e0ad18fcfca1e', 15975950);
INSERT INTO public._sqlx_migrations VALUES (5, 'knowledge', '2026-12-31 11:00:28.435614+00', true, '\xa5e8ba1b518d7881b32b423fac732ac1414745dafecdb2e2a828b6f3e69562cc6670bbea0596bee4520e466812f96cf1', 25583703);
INSERT INTO public._sqlx_migrations VALUES (6, 'decisions', '2026-12-31 11:00:28.462226+00', true, '\x17f7907f1ab4b0e3e9104b4be55dbc4f8e91c32c393b62bbd30dadf21e4f7bad4a36161a9400eb6f70e92ec23c33cd74', 4490764);
INSERT INTO public._sqlx_migrations VALUES (7, 'inbox', '2026-12-31 11:00:28.467492+00', true, '\x3cda6aad6047a6b5403609d29c0ec54a215c0dfee6732bd9b33fe1b909c255d17804e5f4766053ca6d826a23ea3e09b9', 43338219);
INSERT INTO public._sqlx_migrations VALUES (8, 'storage', '2026-12-31 11:00:28.511708+00', true, '\x5e18c809f880f95d19a9b6365df2aa10658fb10107aa18159b9783ac82efeb55723e8c3d619a12bd53b5d8b29e4194b7', 13027278);
INSERT INTO public._sqlx_migrations VALUES (9, 'totals', '2026-12-31 11:00:28.525679+00', true, '\x4de0e8599d27cf7347d721ad8f6b3de948cba007e03cd1ba90d9d02f2c0976ca1749a4b3aa551e43ebe1ba6fe92053cf', 43652730);
INSERT INTO public._sqlx_migrations VALUES (10, 'run parts', '2026-12-31 11:00:28.570436+00', true, '\xa3d5df078e0b381712b86e135d0594ace6a8d0953cced2ff5f0387c9600f16908d8daafbac42a45d6f3ec2141778b722', 5144901);
INSERT INTO public._sqlx_migrations VALUES (11, 'progress', '2026-12-31 11:00:28.576297+00', true, '\x8780dc8053d6bf4820f24275a532ca473998a865183422b9be94d0d6e9af64d10a111f278db35ccb3aa5ea79c8fc334d', 2949744);
INSERT INTO public._sqlx_migrations VALUES (12, 'providers', '2026-12-31 11:00:28.579909+00', true, '\xce7710e4b51f51355456a7f30b5ce4eba8296d37738517fdca105caff9dbff647758435af15f391d70313a77cd7271bf', 17636625);
INSERT INTO public._sqlx_migrations VALUES (13, 'machines', '2026-12-31 11:00:28.59821+00', true, '\x5fb744777d44fa0318e17a4149342fc56f2ef0d439443a24b3ba065f22e35e1a98a331a835296dbb5ebd3347a95c92f6', 14103847);
INSERT INTO public._sqlx_migrations VALUES (14, 'integrations', '2026-12-31 11:00:28.612974+00', true, '\x6732b7e53ca89563185b150125b67a8044c1cac1262aa8ae972b49d71a568ed868f3cae69a9c1b5fc341fcce999257ea', 9045619);
INSERT INTO public.accounts VALUES ('01a2cbc2-227b-7383-837c-e20913944f48', 'user', 'boss', 'boss', 0, 1798714827388050, NULL, NULL, true, true, NULL, NULL, NULL, false, NULL, NULL, 'Etc/UTC', NULL, NULL);
INSERT INTO public.accounts VALUES ('01a2cbc2-2350-7508-b344-0d0aa13f82a2', 'user', 'ana', 'ana', 0, 1798714827601002, 'ana@example.com', '$argon2id$v=19$m=47104,t=1,p=1$wjxQ1ykl6vQjestev655Vw$Q42wp6IojLQrWgnkwOw9I3kPOSFVbxNhRsbs3+70IUo', true, true, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.accounts VALUES ('01a2cbc2-2368-7419-adea-ccc146980d85', 'agent', 'bot', 'bot', 0, 1798714827624461, NULL, NULL, false, true, NULL, NULL, NULL, false, NULL, NULL, NULL, '01a2cbc2-227b-7383-837c-e20913944f48', NULL);
INSERT INTO public.accounts VALUES ('01a2cbc2-242e-76fa-8a91-2ce3c390ede2', 'agent', 'Dev', 'dev', 0, 1798714827822248, NULL, NULL, false, true, 'openai', NULL, NULL, false, NULL, NULL, NULL, '01a2cbc2-227b-7383-837c-e20913944f48', NULL);
INSERT INTO public.agent_tokens VALUES ('DRJz86mdph7otXY0yJRh2XfesOETEiCrJh7YooFEADQ', '01a2cbc2-2368-7419-adea-ccc146980d85');
INSERT INTO public.agent_tokens VALUES ('3mlKgSEo4QayO5Olm5gowqbuanEBGPYH0bDRLcwOmh4', '01a2cbc2-242e-76fa-8a91-2ce3c390ede2');
INSERT INTO public.budget_totals VALUES ('01a2cbc2-22e8-7604-8527-3a2387e608d4', 1798675200000000, 661, 0);
INSERT INTO public.budget_totals VALUES ('01a2cbc2-242e-76fa-8a91-2ce3c390ede2', 1798675200000000, 661, 0);
INSERT INTO public.call_totals VALUES (1798675200000000, '01a2cbc2-22e8-7604-8527-3a2387e608d4', '01a2cbc2-242e-76fa-8a91-2ce3c390ede2', 'r1', 'Dev', 'test-model', 1, 0, 658, 3, 661, 0, 0);
INSERT INTO public.calls VALUES ('01a2cbc2-24d2-7360-a0f6-4acefb1b9135', '01a2cbc2-22e8-7604-8527-3a2387e608d4', 'r1', '01a2cbc2-242e-76fa-8a91-2ce3c390ede2', 'Dev', 9, 'boss', 'test-model', 'done', 658, 0, 0, 3, true, NULL, 1798714827997449, 1798714828009736, NULL, false);
INSERT INTO public.entries VALUES (1, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 1, '01a2cbc2-2377-76be-b480-6837d48fded3', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 'ana', 'first', NULL, NULL, 1798714827638988, NULL, NULL, '{"mentions":[{"id":"01a2cbc2-2369-72a4-b842-54206eb584b8","type":"user","via":"sole_agent"}],"pinned":{"account_id":"01a2cbc2-2350-7508-b344-0d0aa13f82a2","name":"ana"},"reactions":[{"emoji":"👍","name":"ana","participant_id":"01a2cbc2-2352-7156-9c97-dc69140a36ba"}]}', '안녕 0 hello', true, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (2, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 2, '01a2cbc2-237e-7557-bb67-096db544f8d1', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 'ana', NULL, NULL, NULL, 1798714827646632, NULL, NULL, '{"edited_at":"2026-12-31T11:00:27.675456Z","mentions":[{"id":"01a2cbc2-2369-72a4-b842-54206eb584b8","type":"user","via":"sole_agent"}]}', 'mended', false, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (3, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 3, '01a2cbc2-2384-7282-950b-0b6555c024b6', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 'ana', NULL, NULL, NULL, 1798714827652251, NULL, NULL, '{"deleted_at":"2026-12-31T11:00:27.683354Z","ingest_only":true}', '', false, true, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (4, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 4, '01a2cbc2-2394-7552-96b4-ecd9fb77bf00', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 'ana', NULL, NULL, NULL, 1798714827667971, NULL, NULL, '{"attachments":[{"flaw":"not_text","id":"01a2cbc2-238a-72b0-9dbd-262a5798d4b8","media_type":"application/octet-stream","name":"a.bin","size":2}],"mentions":[{"id":"01a2cbc2-2369-72a4-b842-54206eb584b8","type":"user","via":"sole_agent"}]}', 'attached', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (5, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 5, '01a2cbc2-239c-7291-9a64-aa32fc2c723a', '01a2cbc2-2352-7156-9c97-dc69140a36ba', '', NULL, NULL, NULL, 1798714827675456, 'edit', 2, NULL, '', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (6, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 6, '01a2cbc2-23a4-7522-88a0-cd33d5b9026f', '01a2cbc2-2352-7156-9c97-dc69140a36ba', '', NULL, NULL, NULL, 1798714827683354, 'delete', 3, NULL, '', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (7, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 7, '01a2cbc2-23ac-757c-ac85-45d72c14811b', '01a2cbc2-2352-7156-9c97-dc69140a36ba', '', NULL, NULL, NULL, 1798714827691742, 'reaction', 1, NULL, '', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (8, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 8, '01a2cbc2-23b3-7143-b869-0e24309d0c3e', '01a2cbc2-2352-7156-9c97-dc69140a36ba', '', NULL, NULL, NULL, 1798714827699486, 'pin', 1, NULL, '', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (9, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 9, '01a2cbc2-24b1-717b-8946-9afd6a9473db', '01a2cbc2-22e9-7649-be03-2097344cbc6f', 'boss', '8b06b9fa-455d-4202-9441-dfc9fd06e4ea', NULL, NULL, 1798714827953846, NULL, NULL, '{"ingest_only":true,"mentions":[{"name":"Dev","type":"legacy"}],"named":["01a2cbc2-244c-744b-af4b-1cbe5b252cad"]}', '@Dev hello', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (10, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 10, '01a2cbc2-24ee-760e-a3e4-fd3241a56fbc', '01a2cbc2-244c-744b-af4b-1cbe5b252cad', 'Dev', 'reply:01a2cbc2-24b1-717b-8946-9afd6a9473db', NULL, 9, 1798714828013302, NULL, NULL, '{"_nonce":"01a2cbc2-24ee-760e-a3e4-fd3241a56fbc","ingest_only":true,"on_behalf_of":"01a2cbc2-227b-7383-837c-e20913944f48"}', 're: hello', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (11, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 11, '01a2cbc2-2527-734d-8319-e015a44843e8', NULL, 'Pergola', NULL, NULL, NULL, 1798714828071528, NULL, NULL, '{"ingest_only":true,"on_behalf_of":"01a2cbc2-227b-7383-837c-e20913944f48","system_origin":"task","task":{"assignee_name":null,"by_name":"boss","event":"added","is_barred":false,"number":1,"title":"Ship it","waits_for":[]}}', 'boss added task 1: Ship it', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (12, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 12, '01a2cbc2-2533-7418-a864-313d377c1bba', '01a2cbc2-22e9-7649-be03-2097344cbc6f', 'boss', 'd9066810-8614-4461-ac74-036de87d0ace', '01a2cbc2-2377-76be-b480-6837d48fded3', NULL, 1798714828082221, NULL, NULL, '{"ingest_only":true}', 'in a thread', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (13, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 13, '01a2cbc2-253f-7092-a43a-fe7a3d050925', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 'ana', NULL, NULL, NULL, 1798714828094978, NULL, NULL, '{"ingest_only":true,"request_id":"run:13","run":{"delivered_to":["01a2cbc2-2352-7156-9c97-dc69140a36ba"],"id":"01a2cbc2-253f-7092-a43a-fe79b76d0506","wakes":[]}}', 'go?', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (14, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 14, '01a2cbc2-253f-7092-a43a-fe7ce405b116', NULL, 'Pergola', NULL, NULL, NULL, 1798714828094978, NULL, NULL, '{"ingest_only":true,"request_id":"run:14","run":{"delivered_to":[],"event":"started","id":"01a2cbc2-253f-7092-a43a-fe79b76d0506","max_steps":30,"wakes":[]},"system_origin":"run"}', 'A run has started: it needs all of ana. No work is done until a plan is approved: ana proposes one, and the voters decide on it. It stops after 30 model calls.', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (15, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 15, '01a2cbc2-254a-72d6-b658-fe64b96d278a', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 'ana', NULL, NULL, NULL, 1798714828106579, NULL, NULL, '{"ingest_only":true,"request_id":"run:15","run":{"counted_as":"propose","delivered_to":[],"id":"01a2cbc2-253f-7092-a43a-fe79b76d0506","number":0,"thread":"plan","version":1,"wakes":[]}}', 'PROPOSE: go', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (16, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 16, '01a2cbc2-254a-72d6-b658-fe65732770ea', NULL, 'Pergola', NULL, NULL, NULL, 1798714828106579, NULL, NULL, '{"ingest_only":true,"request_id":"run:16","run":{"delivered_to":[],"event":"proposed","id":"01a2cbc2-253f-7092-a43a-fe79b76d0506","version":1,"wakes":[]},"system_origin":"run"}', 'ana proposed version 1.
To accept it exactly as written, send APPROVE: and nothing else. If you have a condition or an objection, start a message with REJECT: and give it. To replace it, start a message with PROPOSE: and give the whole text.', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (17, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 17, '01a2cbc2-2554-708b-b959-e73fb2ab3fcf', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 'ana', NULL, NULL, NULL, 1798714828115761, NULL, NULL, '{"ingest_only":true,"request_id":"run:17","run":{"counted_as":"approve","delivered_to":[],"id":"01a2cbc2-253f-7092-a43a-fe79b76d0506","number":1,"thread":"plan","version":1,"wakes":[]}}', 'APPROVE: fine', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (18, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 18, '01a2cbc2-2554-708b-b959-e74070300c34', NULL, 'Pergola', NULL, NULL, NULL, 1798714828115761, NULL, NULL, '{"ingest_only":true,"request_id":"run:18","run":{"delivered_to":["01a2cbc2-2352-7156-9c97-dc69140a36ba"],"event":"phase","from":"CLOSED","id":"01a2cbc2-253f-7092-a43a-fe79b76d0506","thread":"plan","to":"OPEN","wakes":[]},"system_origin":"run"}', 'ana approved version 1 (#15). The plan is approved, so the work may begin.', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (19, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 19, '01a2cbc2-2554-708b-b959-e741c5d52c18', NULL, 'Pergola', NULL, NULL, NULL, 1798714828115761, NULL, NULL, '{"ingest_only":true,"request_id":"run:19","run":{"delivered_to":[],"event":"ended","id":"01a2cbc2-253f-7092-a43a-fe79b76d0506","outcome":"agreed","wakes":[]},"system_origin":"run"}', 'Agreed: ana approved version 1 (#15).', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (20, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 20, '01a2cbc2-2563-7624-b797-41dfd3d52e07', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 'ana', NULL, NULL, NULL, 1798714828131522, NULL, NULL, '{"ingest_only":true}', 'the end', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.entries VALUES (21, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 21, '01a2cbc2-2563-7624-b797-41e0d6270347', NULL, 'Pergola', NULL, NULL, NULL, 1798714828131522, NULL, NULL, '{"ingest_only":true,"system_origin":"quiet"}', 'Several people write here, so agents now answer only when they are mentioned, or replied to in a thread.', NULL, NULL, DEFAULT, DEFAULT, DEFAULT);
INSERT INTO public.file_chunks VALUES ('01a2cbc2-238a-72b0-9dbd-262a5798d4b8', 0, '\x00ff');
INSERT INTO public.files VALUES ('01a2cbc2-238a-72b0-9dbd-262a5798d4b8', '01a2cbc2-22e8-7604-8527-3a2387e608d4', '01a2cbc2-2352-7156-9c97-dc69140a36ba', 4, 1798714827658396, 'a.bin', 'application/octet-stream', NULL, 2, 0, 'not_text', NULL);
INSERT INTO public.inbox VALUES ('01a2cbc2-2352-7156-9c97-dc69140a36ba', 'reply', '01a2cbc2-2377-76be-b480-6837d48fded3', '01a2cbc2-22e8-7604-8527-3a2387e608d4', false, 12, 12, 1, false, 1798714828084709);
INSERT INTO public.installation VALUES (1, '01a2cbc2-227c-7452-aaef-f6fefd73a51a', 'GnUYXI8vABX9NOAzs-b6OU8QN6u7lCWamMb3EGxAnGQU4MVSSVjYCfJLDkE9VbEy', '01a2cbc2-227b-7383-837c-e20913944f48', NULL, true);
INSERT INTO public.invite_rooms VALUES ('01a2cbc2-22f4-719c-bd10-12d5b4d4d881', '01a2cbc2-22e8-7604-8527-3a2387e608d4');
INSERT INTO public.invites VALUES ('01a2cbc2-22f4-719c-bd10-12d5b4d4d881', 'YT6nXi_wNaUC4uCPN6XC4TbrAUzxXVsLpmOfTZBx8Gk', 0, false, 1799319627508129, '01a2cbc2-227b-7383-837c-e20913944f48');
INSERT INTO public.participants VALUES ('01a2cbc2-22e9-7649-be03-2097344cbc6f', '01a2cbc2-22e8-7604-8527-3a2387e608d4', '01a2cbc2-227b-7383-837c-e20913944f48', 'owner', 0, 0, 1798714827497616, 1798714828088555, '', 0, false);
INSERT INTO public.participants VALUES ('01a2cbc2-2352-7156-9c97-dc69140a36ba', '01a2cbc2-22e8-7604-8527-3a2387e608d4', '01a2cbc2-2350-7508-b344-0d0aa13f82a2', 'member', 0, 0, 1798714827602279, NULL, '', 0, false);
INSERT INTO public.participants VALUES ('01a2cbc2-2369-72a4-b842-54206eb584b8', '01a2cbc2-22e8-7604-8527-3a2387e608d4', '01a2cbc2-2368-7419-adea-ccc146980d85', 'member', 0, 0, 1798714827625134, NULL, '', 0, false);
INSERT INTO public.participants VALUES ('01a2cbc2-23cc-754f-a9ad-a70f12a0e1d5', '01a2cbc2-23cb-7713-8d03-eff953b28c02', '01a2cbc2-2350-7508-b344-0d0aa13f82a2', 'owner', 0, 0, 1798714827724169, NULL, '', 0, false);
INSERT INTO public.participants VALUES ('01a2cbc2-244c-744b-af4b-1cbe5b252cad', '01a2cbc2-22e8-7604-8527-3a2387e608d4', '01a2cbc2-242e-76fa-8a91-2ce3c390ede2', 'member', 8, 0, 1798714827852274, 1798714828023070, '', 0, false);
INSERT INTO public.passages VALUES (1, '01a2cbc2-238a-72b0-9dbd-262a5798d4b8', 0, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 'a.bin');
INSERT INTO public.prices VALUES ('m', 1, 2, NULL, NULL);
INSERT INTO public.projects VALUES ('01a2cbc2-23c4-7040-81d2-f80fadd31e80', 'garden', NULL, '01a2cbc2-2350-7508-b344-0d0aa13f82a2', 1798714827716821);
INSERT INTO public.room_parts VALUES ('01a2cbc2-22e8-7604-8527-3a2387e608d4', 'tasks', '{"last_number":1,"tasks":[{"assignee":null,"blocked_by":[],"decision":null,"described_by":null,"description":"","is_blocked":false,"number":1,"state":"open","thread_root_id":"01a2cbc2-2527-734d-8319-e015a44843e8","title":"Ship it","updated_at":"2026-12-31T11:00:28.071528Z","written_by":"01a2cbc2-227b-7383-837c-e20913944f48"}]}');
INSERT INTO public.rooms VALUES ('01a2cbc2-23cb-7713-8d03-eff953b28c02', NULL, '01a2cbc2-22e8-7604-8527-3a2387e608d4', 'sub', 'sub', NULL, false, false, NULL, true, 'auto', 6, '{}', 1798714827723932, NULL, NULL, false, NULL, 300, false, 1, 1, 0, NULL);
INSERT INTO public.rooms VALUES ('01a2cbc2-22e8-7604-8527-3a2387e608d4', NULL, NULL, 'r1', 'r1', NULL, false, false, '01a2cbc2-2368-7419-adea-ccc146980d85', true, 'auto', 6, '{"chain":{"exempt":[],"held_from":null,"wakes":0},"floor":{"last":null,"nomination":null},"is_waiting":false,"last_addressed":"01a2cbc2-244c-744b-af4b-1cbe5b252cad","overdue":[],"waits":[],"writers":"told"}', 1798714827497182, NULL, NULL, false, NULL, 300, false, 5, 5, 0, NULL);
INSERT INTO public.runs VALUES ('01a2cbc2-253f-7092-a43a-fe79b76d0506', '01a2cbc2-22e8-7604-8527-3a2387e608d4', 13, 15, false, '{"awaiting_approval":[],"batch":{"failures":0,"sealed":[],"size":0,"step":"speak"},"chatter":0,"deadline":null,"failure":null,"format":2,"gates":{"CLOSED":"thread-1"},"is_deadline_chosen":false,"last_progress":"2026-12-31T11:00:28.115761Z","members":{"01a2cbc2-2352-7156-9c97-dc69140a36ba":{"answered":0,"has_missed":false,"hints":0,"is_reminded":false,"last_wake":0,"other_run_end":0,"unanswered":[]}},"memory":null,"paused_since":"2026-12-31T11:00:28.094978Z","phase_seq":18,"proposal_span":{"end":11,"start":9},"run":{"about":null,"aerc":null,"assignments":[],"budget":null,"debate":null,"detail":"ana approved version 1 (#15)","dissent":[],"ends_at":"2026-12-31T11:00:28.115761Z","gate_thread":null,"has_one_version":false,"id":"01a2cbc2-253f-7092-a43a-fe79b76d0506","kind":"gate","lead":"01a2cbc2-2352-7156-9c97-dc69140a36ba","max_steps":30,"members":[{"approves":true,"failure":null,"has_last_word":false,"has_left":false,"id":"01a2cbc2-2352-7156-9c97-dc69140a36ba","is_agent":false,"is_awaited":false,"is_voter":true,"name":"ana"}],"messages":2,"outcome":"agreed","phase":"OPEN","proposal":{"by":"01a2cbc2-2352-7156-9c97-dc69140a36ba","replaces":null,"seq":15,"text":"","version":1},"question":null,"quorum":"unanimous","room_id":"01a2cbc2-22e8-7604-8527-3a2387e608d4","shared_with":["01a2cbc2-2369-72a4-b842-54206eb584b8","01a2cbc2-244c-744b-af4b-1cbe5b252cad"],"spent":null,"started_at":"2026-12-31T11:00:28.094978Z","started_by":"01a2cbc2-2352-7156-9c97-dc69140a36ba","task":"","task_id":"01a2cbc2-253f-7092-a43a-fe7a3d050925","task_seq":13,"threads":[{"id":"thread-1","members":["01a2cbc2-2352-7156-9c97-dc69140a36ba"],"name":"plan"}],"unmetered_steps":0},"step_seconds":0,"times_people":false,"until_idle":false,"versions":1}', '2026-12-31T11:00:28.115761Z', 19);
INSERT INTO public.schedules VALUES ('01a2cbc2-23d8-76eb-ac95-cc81895e882a', '01a2cbc2-22e8-7604-8527-3a2387e608d4', '01a2cbc2-2352-7156-9c97-dc69140a36ba', '@daily', 'UTC', 'news?', NULL, false, NULL, NULL);
INSERT INTO public.sign_ins VALUES ('I2gSSkJZh0eaiamIKtoQv7EuU-uqEgoviTRbMi7Va6Y', '01a2cbc2-2350-7508-b344-0d0aa13f82a2', NULL, 1798714827606139, 1801306827000000, NULL, NULL);
INSERT INTO public.sign_ins VALUES ('q3BE9ZaIJTZzizwV1-Kzxo-oq1RvYk6nVwiP0NmRGlo', '01a2cbc2-2350-7508-b344-0d0aa13f82a2', NULL, 1798714827705971, 9223372036854775807, NULL, 'CI');
INSERT INTO public.subscriptions VALUES ('01a2cbc2-23bf-761b-ae8e-575ca9800e89', '01a2cbc2-22e8-7604-8527-3a2387e608d4', '01a2cbc2-2350-7508-b344-0d0aa13f82a2', 'https://hook.invalid/', '["message.edited"]', 'whsec_ST2XWm97fljQ3lgHPK8nPU7sAgFy0QCs7f13bofQVAfdGKPq5kchO4kRWLteU5Pj', 8, 0, 0, NULL);
INSERT INTO public.thread_members VALUES ('01a2cbc2-2377-76be-b480-6837d48fded3', '01a2cbc2-22e9-7649-be03-2097344cbc6f', 12, true);
INSERT INTO public.threads VALUES ('01a2cbc2-2377-76be-b480-6837d48fded3', 1, 12);
INSERT INTO public.turn_prompts VALUES ('01a2cbc2-244c-744b-af4b-1cbe5b252cad', 9, '{"items":[{"file_id":null,"file_name":null,"messages":[{"first":1,"last":1}],"omission":null,"part":"pins"},{"file_id":null,"file_name":null,"messages":[{"first":1,"last":2},{"first":4,"last":4}],"omission":null,"part":"recent"},{"file_id":"01a2cbc2-238a-72b0-9dbd-262a5798d4b8","file_name":null,"messages":[{"first":4,"last":4}],"omission":"unreadable","part":"files"}],"tokens":1213,"tool_calls":[],"used_fallback":false,"window":null}');
INSERT INTO public.turns VALUES ('01a2cbc2-244c-744b-af4b-1cbe5b252cad', 9, 'RESPOND', 'mentioned', 'done', NULL, 10, 1798714828013302, NULL, NULL, NULL, NULL);
INSERT INTO public.webhooks VALUES ('01a2cbc2-23d3-7381-909e-ad5f1c739388', '01a2cbc2-22e8-7604-8527-3a2387e608d4', 'CI', 'TLUpYL5ztXkqYOvjBuSxkuH2NNU-5bBClwBWvhbmSSY');
SELECT pg_catalog.setval('public.entries_position_seq', 21, true);
SELECT pg_catalog.setval('public.passages_position_seq', 1, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_email_key UNIQUE (email);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_name_key_key UNIQUE (name_key);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_pkey PRIMARY KEY (agent_id, skill);
ALTER TABLE ONLY public.agent_tokens
    ADD CONSTRAINT agent_tokens_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.budget_totals
    ADD CONSTRAINT budget_totals_pkey PRIMARY KEY (owner_id, day);
ALTER TABLE ONLY public.call_totals
    ADD CONSTRAINT call_totals_pkey PRIMARY KEY (day, room_id, agent_id, room_name, agent_name, model);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (room_id, version);
ALTER TABLE ONLY public.copies
    ADD CONSTRAINT copies_pkey PRIMARY KEY (source_room_id, source_seq, room_id, seq);
ALTER TABLE ONLY public.deleted_rooms
    ADD CONSTRAINT deleted_rooms_pkey PRIMARY KEY (room_id);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (participant_id, kind, subject, subscription_id);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_id_key UNIQUE (id);
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_room_id_seq_key UNIQUE (room_id, seq);
ALTER TABLE ONLY public.file_chunks
    ADD CONSTRAINT file_chunks_pkey PRIMARY KEY (file_id, number);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.former_members
    ADD CONSTRAINT former_members_pkey PRIMARY KEY (room_id, account_id);
ALTER TABLE ONLY public.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (agent_id);
ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (agent_id);
ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (participant_id, kind, subject);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (singleton);
ALTER TABLE ONLY public.invite_rooms
    ADD CONSTRAINT invite_rooms_pkey PRIMARY KEY (invite_id, room_id);
ALTER TABLE ONLY public.invites
    ADD CONSTRAINT invites_code_hash_key UNIQUE (code_hash);
ALTER TABLE ONLY public.invites
    ADD CONSTRAINT invites_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.letters
    ADD CONSTRAINT letters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_owner_id_name_key UNIQUE (owner_id, name);
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT participants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT participants_room_id_account_id_key UNIQUE (room_id, account_id);
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_file_id_number_key UNIQUE (file_id, number);
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY public.presence
    ADD CONSTRAINT presence_pkey PRIMARY KEY (participant_id, node_id);
ALTER TABLE ONLY public.prices
    ADD CONSTRAINT prices_pkey PRIMARY KEY (model);
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.providers
    ADD CONSTRAINT providers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.push_subscriptions
    ADD CONSTRAINT push_subscriptions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.room_parts
    ADD CONSTRAINT room_parts_pkey PRIMARY KEY (room_id, name);
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.run_parts
    ADD CONSTRAINT run_parts_pkey PRIMARY KEY (run_id, digest);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.search_parts
    ADD CONSTRAINT search_parts_pkey PRIMARY KEY (shelf, segment, part);
ALTER TABLE ONLY public.search_segments
    ADD CONSTRAINT search_segments_pkey PRIMARY KEY (shelf, after);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.skill_files
    ADD CONSTRAINT skill_files_pkey PRIMARY KEY (skill, path);
ALTER TABLE ONLY public.skills
    ADD CONSTRAINT skills_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.thread_members
    ADD CONSTRAINT thread_members_pkey PRIMARY KEY (root_id, participant_id);
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (root_id);
ALTER TABLE ONLY public.turn_prompts
    ADD CONSTRAINT turn_prompts_pkey PRIMARY KEY (participant_id, seq);
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (participant_id, seq);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX accounts_by_kind ON public.accounts USING btree (kind, name_key);
CREATE INDEX accounts_by_machine ON public.accounts USING btree (machine_id) WHERE (machine_id IS NOT NULL);
CREATE INDEX accounts_by_owner ON public.accounts USING btree (owner_id) WHERE (owner_id IS NOT NULL);
CREATE INDEX agent_skills_by_skill ON public.agent_skills USING btree (skill);
CREATE INDEX agent_tokens_by_agent ON public.agent_tokens USING btree (agent_id);
CREATE INDEX call_totals_by_agent ON public.call_totals USING btree (agent_id, day);
CREATE INDEX call_totals_by_room ON public.call_totals USING btree (room_id, day);
CREATE INDEX calls_by_agent ON public.calls USING btree (agent_id, started_at);
CREATE INDEX calls_by_room ON public.calls USING btree (room_id, started_at);
CREATE INDEX calls_by_run ON public.calls USING btree (run_id) WHERE (run_id IS NOT NULL);
CREATE INDEX calls_by_time ON public.calls USING btree (started_at);
CREATE INDEX calls_running ON public.calls USING btree (agent_id, room_id) WHERE (outcome = 'running'::text);
CREATE INDEX changes_by_time ON public.changes USING btree (made_at);
CREATE INDEX changes_with_details ON public.changes USING btree (room_id) WHERE has_details;
CREATE INDEX copies_by_room ON public.copies USING btree (room_id, seq);
CREATE INDEX deliveries_by_subscription ON public.deliveries USING btree (subscription_id);
CREATE INDEX deliveries_due ON public.deliveries USING btree (due_at);
CREATE INDEX entries_by_agent ON public.entries USING btree (participant_id, created_at) WHERE is_by_agent;
CREATE UNIQUE INDEX entries_by_client_id ON public.entries USING btree (participant_id, client_id) WHERE (client_id IS NOT NULL);
CREATE INDEX entries_by_run ON public.entries USING btree (run_id, seq) WHERE (run_id IS NOT NULL);
CREATE INDEX entries_by_thread ON public.entries USING btree (root_message_id, seq) WHERE (root_message_id IS NOT NULL);
CREATE INDEX entries_pinned ON public.entries USING btree (room_id, seq) WHERE is_pinned;
CREATE INDEX files_by_message ON public.files USING btree (room_id, seq);
CREATE INDEX files_by_source ON public.files USING btree (source_id) WHERE (source_id IS NOT NULL);
CREATE INDEX files_to_drop ON public.files USING btree (drop_at) WHERE (drop_at IS NOT NULL);
CREATE INDEX files_unread ON public.files USING btree (id) WHERE (text_bytes IS NULL);
CREATE INDEX former_members_by_account ON public.former_members USING btree (account_id);
CREATE INDEX holds_by_holder ON public.holds USING btree (holder);
CREATE INDEX hosts_by_node ON public.hosts USING btree (node_id);
CREATE INDEX inbox_by_reader ON public.inbox USING btree (participant_id, seq);
CREATE INDEX inbox_by_room ON public.inbox USING btree (room_id, needs_action, seq);
CREATE INDEX invite_rooms_by_room ON public.invite_rooms USING btree (room_id);
CREATE INDEX invites_by_maker ON public.invites USING btree (created_by);
CREATE UNIQUE INDEX keys_by_name ON public.sign_ins USING btree (account_id, key_name) WHERE ((key_name IS NOT NULL) AND (ended_at IS NULL));
CREATE INDEX letters_by_room ON public.letters USING btree (room_id);
CREATE INDEX participants_by_account ON public.participants USING btree (account_id);
CREATE INDEX passages_by_room ON public.passages USING btree (room_id, "position");
CREATE INDEX presence_by_node ON public.presence USING btree (node_id, room_id);
CREATE INDEX presence_by_room ON public.presence USING btree (room_id);
CREATE INDEX projects_by_maker ON public.projects USING btree (created_by);
CREATE INDEX push_subscriptions_by_account ON public.push_subscriptions USING btree (account_id);
CREATE INDEX push_subscriptions_by_sign_in ON public.push_subscriptions USING btree (sign_in_id);
CREATE INDEX rooms_by_key ON public.rooms USING btree (name_key);
CREATE UNIQUE INDEX rooms_by_name ON public.rooms USING btree (name_key, COALESCE(project_id, ''::text), COALESCE(parent_room_id, ''::text)) WHERE (NOT is_dm);
CREATE INDEX rooms_by_orchestrator ON public.rooms USING btree (orchestrator_agent_id) WHERE (orchestrator_agent_id IS NOT NULL);
CREATE INDEX rooms_by_parent ON public.rooms USING btree (parent_room_id) WHERE (parent_room_id IS NOT NULL);
CREATE INDEX rooms_by_project ON public.rooms USING btree (project_id) WHERE (project_id IS NOT NULL);
CREATE INDEX rooms_by_representative ON public.rooms USING btree (representative_agent_id) WHERE (representative_agent_id IS NOT NULL);
CREATE INDEX rooms_waiting ON public.rooms USING btree (id) WHERE is_waiting;
CREATE INDEX runs_active ON public.runs USING btree (room_id, task_seq) WHERE is_active;
CREATE INDEX runs_by_end ON public.runs USING btree (room_id, ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX runs_by_room ON public.runs USING btree (room_id, task_seq);
CREATE INDEX schedules_by_author ON public.schedules USING btree (author);
CREATE INDEX schedules_by_room ON public.schedules USING btree (room_id);
CREATE INDEX schedules_due ON public.schedules USING btree (next_at);
CREATE INDEX sign_ins_by_account ON public.sign_ins USING btree (account_id);
CREATE INDEX sign_ins_ended ON public.sign_ins USING btree (ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX subscriptions_by_account ON public.subscriptions USING btree (account_id);
CREATE INDEX subscriptions_by_room ON public.subscriptions USING btree (room_id);
CREATE INDEX turns_by_state ON public.turns USING btree (participant_id, state, seq) WHERE (state IS NOT NULL);
CREATE INDEX turns_by_time ON public.turns USING btree (participant_id, updated_at) WHERE (state IS NOT NULL);
CREATE INDEX turns_taken_in ON public.turns USING btree (participant_id, taken_into) WHERE (taken_into IS NOT NULL);
CREATE INDEX turns_unanswered ON public.turns USING btree (participant_id, seq) WHERE (state = ANY (ARRAY['failed'::text, 'timed_out'::text, 'stopped'::text, 'missed'::text]));
CREATE INDEX webhooks_by_room ON public.webhooks USING btree (room_id);
CREATE TRIGGER reshape AFTER UPDATE ON public.accounts FOR EACH ROW EXECUTE FUNCTION public.reshape_members_rooms();
CREATE TRIGGER reshape AFTER INSERT OR DELETE OR UPDATE OF role ON public.participants FOR EACH ROW EXECUTE FUNCTION public.reshape_own_room();
CREATE TRIGGER reshape BEFORE UPDATE OF name, description, ephemeral, representative_agent_id, orchestrator_agent_id, context_window_enabled, speaker_strategy, chain_limit, answer_seconds, archived_at, budget, agents_start_runs ON public.rooms FOR EACH ROW EXECUTE FUNCTION public.reshape_room();
CREATE TRIGGER reshape AFTER INSERT OR DELETE OR UPDATE OF cron, time_zone, prompt ON public.schedules FOR EACH ROW EXECUTE FUNCTION public.reshape_own_room();
CREATE TRIGGER reshape_on_expiry BEFORE UPDATE OF expired_through, retention_days ON public.rooms FOR EACH ROW EXECUTE FUNCTION public.reshape_room();
CREATE TRIGGER tally_new AFTER INSERT OR UPDATE ON public.calls FOR EACH ROW WHEN ((new.outcome <> 'running'::text)) EXECUTE FUNCTION public.tally('1');
CREATE TRIGGER tally_old BEFORE DELETE OR UPDATE ON public.calls FOR EACH ROW WHEN ((old.outcome <> 'running'::text)) EXECUTE FUNCTION public.tally('-1');
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_skills
    ADD CONSTRAINT agent_skills_skill_fkey FOREIGN KEY (skill) REFERENCES public.skills(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_tokens
    ADD CONSTRAINT agent_tokens_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.copies
    ADD CONSTRAINT copies_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.deleted_rooms
    ADD CONSTRAINT deleted_rooms_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_participant_id_kind_subject_fkey FOREIGN KEY (participant_id, kind, subject) REFERENCES public.inbox(participant_id, kind, subject) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_subscription_id_fkey FOREIGN KEY (subscription_id) REFERENCES public.push_subscriptions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.file_chunks
    ADD CONSTRAINT file_chunks_file_id_fkey FOREIGN KEY (file_id) REFERENCES public.files(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_source_id_fkey FOREIGN KEY (source_id) REFERENCES public.files(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.former_members
    ADD CONSTRAINT former_members_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.former_members
    ADD CONSTRAINT former_members_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.holds
    ADD CONSTRAINT holds_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_node_id_fkey FOREIGN KEY (node_id) REFERENCES public.nodes(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_participant_id_fkey FOREIGN KEY (participant_id) REFERENCES public.participants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.invite_rooms
    ADD CONSTRAINT invite_rooms_invite_id_fkey FOREIGN KEY (invite_id) REFERENCES public.invites(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.invite_rooms
    ADD CONSTRAINT invite_rooms_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.invites
    ADD CONSTRAINT invites_created_by_fkey FOREIGN KEY (created_by) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.letters
    ADD CONSTRAINT letters_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.machines
    ADD CONSTRAINT machines_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT participants_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.participants
    ADD CONSTRAINT participants_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_file_id_fkey FOREIGN KEY (file_id) REFERENCES public.files(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.presence
    ADD CONSTRAINT presence_node_id_fkey FOREIGN KEY (node_id) REFERENCES public.nodes(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.presence
    ADD CONSTRAINT presence_participant_id_fkey FOREIGN KEY (participant_id) REFERENCES public.participants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_created_by_fkey FOREIGN KEY (created_by) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.push_subscriptions
    ADD CONSTRAINT push_subscriptions_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.push_subscriptions
    ADD CONSTRAINT push_subscriptions_sign_in_id_fkey FOREIGN KEY (sign_in_id) REFERENCES public.sign_ins(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.room_parts
    ADD CONSTRAINT room_parts_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_orchestrator_agent_id_fkey FOREIGN KEY (orchestrator_agent_id) REFERENCES public.accounts(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_parent_room_id_fkey FOREIGN KEY (parent_room_id) REFERENCES public.rooms(id);
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id);
ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_representative_agent_id_fkey FOREIGN KEY (representative_agent_id) REFERENCES public.accounts(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.run_parts
    ADD CONSTRAINT run_parts_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_author_fkey FOREIGN KEY (author) REFERENCES public.participants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.search_parts
    ADD CONSTRAINT search_parts_shelf_segment_fkey FOREIGN KEY (shelf, segment) REFERENCES public.search_segments(shelf, after) ON DELETE CASCADE;
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.skill_files
    ADD CONSTRAINT skill_files_skill_fkey FOREIGN KEY (skill) REFERENCES public.skills(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.subscriptions
    ADD CONSTRAINT subscriptions_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.thread_members
    ADD CONSTRAINT thread_members_root_id_fkey FOREIGN KEY (root_id) REFERENCES public.entries(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_root_id_fkey FOREIGN KEY (root_id) REFERENCES public.entries(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.turn_prompts
    ADD CONSTRAINT turn_prompts_participant_id_fkey FOREIGN KEY (participant_id) REFERENCES public.participants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.turns
    ADD CONSTRAINT turns_participant_id_fkey FOREIGN KEY (participant_id) REFERENCES public.participants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_room_id_fkey FOREIGN KEY (room_id) REFERENCES public.rooms(id) ON DELETE CASCADE;
