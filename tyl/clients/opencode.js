// Written by `tyl install`. It passes OpenCode's events to `tyl hook`, and adds tyl's MCP server.
import { execFile } from "node:child_process"
import { isMainThread } from "node:worker_threads"

const TYL = "tyl"
const GUARDED = ["bash", "edit", "write", "apply_patch"]
const TIMEOUT_MS = 10_000

// The terminal interface runs plugins in a worker. `opencode run` and a bare server take their prompts from programs.
const attended =
  !isMainThread || ["desktop", "acp"].includes(process.env.OPENCODE_CLIENT) || process.argv[2] === "web"

export const Tyl = async ({ client, directory }) => {
  if (!["", "0"].includes(process.env.TYL_OFF ?? "")) return {}
  const sessions = new Map()
  const running = new Set()
  const forResult = new Map() // notes that wait for their call to finish

  // Whatever goes wrong, the answer is empty and the agent goes on.
  async function send(session, event, fields = {}, part = 1) {
    const payload = { client: "opencode", hook_event_name: event, cwd: directory, ...session.ids, ...fields }
    const call = new Promise((resolve) => {
      const options = { timeout: TIMEOUT_MS, windowsHide: true }
      const child = execFile(TYL, ["hook", "--part", String(part)], options, (_, output) => resolve(output))
      child.stdin.on("error", () => {}).end(JSON.stringify(payload))
    })
      .then(JSON.parse)
      .catch(() => ({}))
    running.add(call)
    const { systemMessage: message, hookSpecificOutput: answer = {} } = await call
    running.delete(call)
    if (message) client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {})
    return answer
  }

  async function prime(session, source) {
    const event = session.ids.agent_id ? "SubagentStart" : "SessionStart"
    const parts = []
    for (;;) {
      const { additionalContext } = await send(session, event, { source, scripted: !attended }, parts.length + 1)
      if (!additionalContext) break
      parts.push(additionalContext)
    }
    session.primer = parts.join("\n")
  }

  async function rootOf(id) {
    const { data } = await client.session.get({ path: { id } }).catch(() => ({}))
    return data?.parentID ? rootOf(data.parentID) : id
  }

  async function open(id) {
    const root = await rootOf(id)
    const session = { ids: { session_id: root, agent_id: root === id ? "" : id } }
    await prime(session, "startup")
    return session
  }

  function sessionOf(id) {
    if (!sessions.has(id)) sessions.set(id, open(id))
    return sessions.get(id)
  }

  return {
    async config(config) {
      config.mcp = { tyl: { type: "local", command: [TYL, "mcp"] }, ...config.mcp }
      config.permission = { ...config.permission, tyl_forget: config.permission?.tyl_forget ?? "ask" }
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = (await sessionOf(sessionID)).ids.session_id
    },

    async "command.execute.before"({ sessionID }) {
      const session = await sessionOf(sessionID)
      session.expandsCommand = true
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await sessionOf(sessionID)
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n")
      const scripted = !attended || Boolean(session.expandsCommand)
      session.expandsCommand = session.compacts = false
      session.ids.model = `${message.model.providerID}/${message.model.modelID}`
      if (!prompt) return
      const { additionalContext: text } = await send(session, "UserPromptSubmit", { prompt, scripted })
      const id = `${parts.at(-1).id}0` // parts are ordered by their ids
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const primer = (await sessions.get(sessionID))?.primer
      if (primer) system.push(primer)
    },

    async "tool.execute.before"({ sessionID, callID, tool }, { args }) {
      if (!GUARDED.includes(tool)) return
      const answer = await send(await sessionOf(sessionID), "PreToolUse", { tool_name: tool, tool_input: args })
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
      if (answer.additionalContext) forResult.set(callID, answer.additionalContext)
    },

    async "tool.execute.after"({ sessionID, callID, tool, args }, result) {
      const event = result?.metadata?.exit ? "PostToolUseFailure" : "PostToolUse"
      const fields = { tool_name: tool, tool_input: args, tool_response: result?.output ?? result?.content }
      const { additionalContext } = await send(await sessionOf(sessionID), event, fields)
      const text = [forResult.get(callID), additionalContext].filter(Boolean).join("\n")
      forResult.delete(callID)
      if (!text || !result) return
      if (Array.isArray(result.content)) result.content.push({ type: "text", text })
      else result.output += `\n\n${text}`
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      const session = await sessionOf(sessionID)
      if (!session.compacts) session.answer = text
    },

    async "experimental.session.compacting"({ sessionID }) {
      const session = await sessionOf(sessionID)
      session.compacts = true
      await send(session, "PreCompact")
      await prime(session, "compact")
    },

    async event({ event }) {
      const session = await sessions.get(event.properties?.sessionID)
      if (session && event.type === "session.compacted") session.compacts = false
      if (event.type !== "session.idle" || !session?.answer) return
      const fields = { last_assistant_message: session.answer }
      session.answer = ""
      await send(session, "Stop", fields)
    },

    async dispose() {
      const opened = await Promise.all(sessions.values())
      await Promise.all(running)
      await Promise.all(opened.filter((session) => !session.ids.agent_id).map((session) => send(session, "SessionEnd")))
    },
  }
}
