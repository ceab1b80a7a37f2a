# The tutorials' PyTorch networks. See docs/recipes.md.

views:
  style_and_pairs:
    class: author_id.text.pairs.WithPairs
    input: style
  top_words:
    class: author_id.text.commonest.CommonestTokens
    input: content
    args: {keep: 1000}
  korean:
    class: author_id.text.korean.KoreanTokens
    extra: korean

features:
  blank_vectors:
    class: author_id.features.blank_vectors.BlankVectors
    input: style_and_pairs
    args: {size: 100}
  sequence_vectors:
    class: author_id.features.word_vectors.WordVectors
    input: style
    optional_resources: [pretrained_vectors]
    args: {algorithm: word2vec, size: 100, window: 2}
    extra: gensim
  korean_vectors:
    class: author_id.features.word_vectors.WordVectors
    input: korean
    optional_resources: [pretrained_vectors]
    args: {algorithm: word2vec, size: 100, window: 2}
    extra: gensim
  content_vectors:
    class: author_id.features.word_vectors.WordVectors
    input: content
    optional_resources: [pretrained_vectors]
    args: {algorithm: word2vec, size: 100, window: 10, epochs: 10}
    extra: gensim
  unit_content_vectors:
    class: author_id.features.embedded.MeanVectors
    input: content_vectors
    args: {unit_length: true}
  standard_content_vectors:
    class: sklearn.preprocessing.StandardScaler
    input: unit_content_vectors
  top_words_tfidf:
    class: author_id.features.word_grams.WordGrams
    input: top_words
    args: {longest: 1, tfidf: true}

models:
  embedding_bag:
    class: author_id.models.neural.networks.EmbeddingBag
    input: blank_vectors
    args: {hidden: [24]}
    extra: neural
    fold_average: true
  dense_vectors:
    class: author_id.models.neural.networks.DenseNetwork
    input: standard_content_vectors
    args: {hidden: [300, 300], dropout: [0.2, 0.3], batch_norm: true, learning_rate: 0.001}
    extra: neural
  mlp_tfidf:
    class: author_id.models.neural.networks.DenseNetwork
    input: top_words_tfidf
    args: {hidden: [100, 100], learning_rate: 0.001}
    extra: neural
  lstm:
    class: author_id.models.neural.networks.Recurrent
    input: sequence_vectors
    args: {cell: lstm, units: 100, hidden: [1024, 1024], dropout: 0.8}
    extra: neural
    cross_fit: false
  bilstm:
    class: author_id.models.neural.networks.Recurrent
    input: sequence_vectors
    args: {cell: lstm, units: 100, bidirectional: true, hidden: [1024, 1024], dropout: 0.8}
    extra: neural
    cross_fit: false
  gru:
    class: author_id.models.neural.networks.Recurrent
    input: sequence_vectors
    args: {cell: gru, units: 300, depth: 2, hidden: [1024, 1024], dropout: 0.8}
    extra: neural
    cross_fit: false
  text_cnn:
    class: author_id.models.neural.networks.TextCNN
    input: sequence_vectors
    args: {kernels: [3, 4, 5], filters: 32, pooled_dropout: 0.4}
    extra: neural
    cross_fit: false

presets:
  neural: [embedding_bag, dense_vectors, mlp_tfidf, lstm, bilstm, gru, text_cnn]
