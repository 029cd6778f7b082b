"""LangGraph as a chat server: `server.py PORT BASE_URL`, with its checkpoints in the working folder."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator

import uvicorn
import uvloop
from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import MessagesState, StateGraph
from pydantic import SecretStr


async def serve(port: int, base_url: str) -> None:
    """Answers `POST /chat {session, text}` with an event for each token."""
    llm = ChatOpenAI(base_url=base_url, model="scripted", api_key=SecretStr("none"))

    async def call_model(state: MessagesState) -> dict[str, BaseMessage]:
        return {"messages": await llm.ainvoke(state["messages"])}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    builder.set_entry_point("model")

    async with AsyncSqliteSaver.from_conn_string("checkpoints.sqlite") as checkpointer:
        await checkpointer.setup()
        graph = builder.compile(checkpointer=checkpointer)

        async def tokens(session: str, text: str) -> AsyncIterator[str]:
            async for message, _metadata in graph.astream(
                MessagesState(messages=[HumanMessage(text)]),
                {"configurable": {"thread_id": session}},
                stream_mode="messages",
            ):
                if isinstance(message, BaseMessage) and message.content:
                    yield "data: " + json.dumps({"delta": message.content}) + "\n\n"

        async def chat(request: Request) -> StreamingResponse:
            body = await request.json()
            events = tokens(body["session"], body["text"])
            return StreamingResponse(events, media_type="text/event-stream")

        api = FastAPI()
        api.add_api_route("/chat", chat, methods=["POST"])
        config = uvicorn.Config(
            api, port=port, http="httptools", log_level="warning", timeout_keep_alive=60
        )
        await uvicorn.Server(config).serve()


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.run(serve(int(sys.argv[1]), sys.argv[2]))
