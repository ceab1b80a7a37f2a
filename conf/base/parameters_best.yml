# Members that start from pretrained transformers. See docs/best.md.

models:
  encoder:
    class: author_id.models.pretrained.encoder.Encoder
    input: anonymised
    extra: transformers
    cross_fit: false
    args:
      english_model: FacebookAI/roberta-base  # a Hugging Face name or a directory
      multilingual_model: FacebookAI/xlm-roberta-base
  causal_lm:
    class: author_id.models.pretrained.causal.CausalModel
    input: anonymised
    extra: transformers
    cross_fit: false
    args:
      english_model: HuggingFaceTB/SmolLM2-135M
      multilingual_model: null  # null skips the model if the texts are not English

presets:
  best: [fast, encoder, causal_lm]
