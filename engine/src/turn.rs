//! One reply, made a short step at a time.

use tokenizers::DecodeStream;

use crate::{
    CALL_OPEN, Error, Event, Finish, Request, Result, cache::Cache, model::Model, queue::Job,
    sampler::sample, vocabulary::faulty,
};

/// Of the prompt, in one step. More would be no quicker, and would keep the other replies waiting.
const STEP_TOKENS: usize = 64;
/// Text with more bytes than this for each token of the context is refused without counting.
const MAX_BYTES_PER_TOKEN: usize = 32;
const THINK: &str = "<think>";

pub struct Turn {
    pub cache: Cache,
    /// The prompt, and then the reply so far.
    tokens: Vec<u32>,
    prompt_tokens: usize,
    cached_tokens: usize,
    max_tokens: usize,
    forbidden: Option<u32>,
    decoder: DecodeStream,
}

impl Turn {
    pub fn start(job: &Job, model: &mut Model) -> Result<Self> {
        let Request { messages, options, forbids_calls, .. } = &job.request;
        let context_tokens = options.context_tokens.min(model.network.shape.context_tokens);
        if messages.iter().map(|message| message.text.len()).sum::<usize>()
            > context_tokens * MAX_BYTES_PER_TOKEN
        {
            return Err(Error::TooLong { tokens: None, context_tokens });
        }
        let prompt = model.template.render(&job.request, &model.vocabulary)?;
        let tokens = model.vocabulary.encode(&prompt)?;
        if tokens.len() >= context_tokens {
            return Err(Error::TooLong { tokens: Some(tokens.len()), context_tokens });
        }
        if tokens.iter().any(|&token| token as usize >= model.network.vocabulary_size) {
            return Err(Error::damaged("its tokenizer has more tokens than its weights"));
        }
        // The last token is read again in any case, for what follows it.
        let (_, known) = tokens.split_last().ok_or_else(|| Error::Template("it made no prompt".into()))?;
        let cache = model.recall(known);

        job.report(Event::Started { takes_tools: model.template.takes_tools });
        // Some templates open the thinking for the model.
        if prompt.trim_end().ends_with(THINK) {
            job.report(Event::Text { text: THINK.into(), tokens: 0 });
        }
        Ok(Self {
            prompt_tokens: tokens.len(),
            cached_tokens: cache.tokens.len(),
            max_tokens: context_tokens.min(tokens.len() + options.max_reply_tokens),
            forbidden: model.vocabulary.token(CALL_OPEN).filter(|_| *forbids_calls),
            decoder: model.vocabulary.decoder(),
            cache,
            tokens,
        })
    }

    /// Reads more of the prompt, or makes one token.
    pub fn step(&mut self, job: &Job, model: &mut Model) -> Result<Option<Finish>> {
        let unread = &self.tokens[self.cache.tokens.len()..];
        let next = &unread[..unread.len().min(STEP_TOKENS)];
        model.make_room(&mut self.cache, next.len())?;
        let state = model.network.read(next, &mut self.cache, || job.is_cancelled())?;
        if next.len() < unread.len() {
            return Ok(None);
        }

        let mut logits = model.network.logits(&state);
        if let Some(logit) = self.forbidden.and_then(|token| logits.get_mut(token as usize)) {
            *logit = f32::MIN;
        }
        let token = sample(&logits, job.request.options.temperature, fastrand::f32())?;
        self.tokens.push(token);
        let (has_ended, reply_tokens) =
            (model.vocabulary.is_ending(token), self.tokens.len() - self.prompt_tokens);
        if !has_ended && let Some(text) = self.decoder.step(&[token]).map_err(faulty)? {
            job.report(Event::Text { text, tokens: reply_tokens });
        }
        let Self { prompt_tokens, cached_tokens, .. } = *self;
        let finish = Finish { prompt_tokens, cached_tokens, reply_tokens, is_cut_off: !has_ended };
        Ok(Some(finish).filter(|_| has_ended || self.tokens.len() >= self.max_tokens))
    }
}
